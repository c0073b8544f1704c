const CHARACTERS_IN_ROW = 34;
const MOST_ROWS = 5;

/** About how many rows a text box on a phone needs, to grow with its text. */
export function rowsFor(text: string, least = 1): number {
  const needed = text.split("\n").length + Math.floor(text.length / CHARACTERS_IN_ROW);
  return Math.max(least, Math.min(MOST_ROWS, needed));
}
