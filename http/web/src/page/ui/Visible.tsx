// Text that is about to be approved, with nothing in it left unseen.

// Controls, bidi marks, and whatever else is drawn as nothing. An emoji may keep its own joiners.
const EMOJI = String.raw`\p{Extended_Pictographic}\p{Emoji_Modifier}?\uFE0F?`;
const JOINED_EMOJI = String.raw`${EMOJI}(?:\u200D${EMOJI})*`;
const UNSEEN = String.raw`\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}`;
// These look like a space, but a shell or a compiler does not take them for one.
const FALSE_SPACES = String.raw`\p{Zs}\u2800`;

const finder = (hidden: string) => new RegExp(`${JOINED_EMOJI}|(?![ \\t\\n])([${hidden}])`, "gu");
const IN_PROSE = finder(UNSEEN);
const IN_CODE = finder(UNSEEN + FALSE_SPACES);
const NAMES: Record<string, string> = { "\r": "CR", "\x1b": "ESC" };

function nameOf(character: string): string {
  const code = character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
  return NAMES[character] ?? `U+${code}`;
}

/** The text with each invisible character spelled out, for where no element can go. */
export function spelledOut(text: string): string {
  return text.replace(IN_PROSE, (all, hidden) => (hidden ? `⟨${nameOf(hidden)}⟩` : all));
}

/** The text with a badge in the place of each invisible character. */
export function Visible({ text, isCode }: { text: string; isCode?: boolean }) {
  const parts = [];
  let from = 0;
  for (const { index, 1: hidden } of text.matchAll(isCode ? IN_CODE : IN_PROSE)) {
    if (!hidden) continue;
    parts.push(text.slice(from, index), <span class="invisible">{nameOf(hidden)}</span>);
    from = index + hidden.length;
  }
  return <>{[...parts, text.slice(from)]}</>;
}
