export async function load({ data, fetch, url }) {
  const of = url.searchParams.get("of") ?? "tea";
  const reply = await fetch(`http://localhost:8000/stock?of=${of}`);
  return { ...data, of, ...(await reply.json()) };
}
