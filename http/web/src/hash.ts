/** FNV-1a. `crypto.subtle` needs a secure context. Drafts store these, so it must not change. */
export function hash(text: string, radix: number): string {
  let sum = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) sum = Math.imul(sum ^ text.charCodeAt(at), 0x01000193);
  return (sum >>> 0).toString(radix);
}
