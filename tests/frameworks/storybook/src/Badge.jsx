export function Badge({ count }) {
  return <button>In the basket: {count}</button>;
}
