// What is given to the syntax library, and how its answer is laid over a line's pieces.
import { type Line, type Piece, textOf } from "../parse";
import type { Language } from "./grammars";

const LONGEST_LINE = 1000;

export interface Token {
  text: string;
  /** highlight.js's name for its kind, such as "keyword". */
  scope: string;
}

/**
 * What opens the comment or docstring that a hunk seems to begin inside. Without it the library
 * would take the closing quotes for opening ones, and colour all the code after them as a string.
 */
function missingOpener(language: Language, texts: string[]): string {
  if (language === "python") {
    const first = texts.find((text) => text.includes('"""')) ?? "";
    return /^[^"]*"""$/.test(first) && !/[=(,]\s*\w{0,2}"""$/.test(first) ? '"""' : "";
  }
  const first = texts.find((text) => text.includes("/*") || text.includes("*/")) ?? "";
  return !first.includes("/*") && /(^|\s)\*\/$/.test(first) ? "/*" : "";
}

/** The lines of one side as one text, after a first line that is not theirs. */
export function sourceOf(language: Language, lines: Line[]): string {
  const texts = lines.map(textOf).map((text) => (text.length > LONGEST_LINE ? "" : text));
  return [lines[0]?.number === 1 ? "" : missingOpener(language, texts), ...texts].join("\n");
}

/** Cuts the tokens where the pieces meet. Tokens that are of another text are ignored. */
export function tokensByPiece(pieces: Piece[], tokens: Token[] = []): Token[][] {
  const whole = (parts: Piece[]) => parts.map((part) => part.text).join("");
  if (whole(tokens) !== whole(pieces)) return pieces.map(({ text }) => [{ text, scope: "" }]);
  let [at, used] = [0, 0];
  return pieces.map((piece) => {
    const own: Token[] = [];
    let left = piece.text.length;
    for (let token = tokens[at]; token && left; token = tokens[at]) {
      const text = token.text.slice(used, used + left);
      own.push({ text, scope: token.scope });
      left -= text.length;
      used += text.length;
      if (used === token.text.length) [at, used] = [at + 1, 0];
    }
    return own;
  });
}
