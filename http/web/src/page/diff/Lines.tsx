import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { LineComments, openComment, type Where } from "../comments";
import { Visible } from "../ui/Visible";
import type { Keys } from "./keys";
import { CHANGE_WORDS, type Line, type Piece, textOf } from "./parse";
import { type Token, tokensByPiece } from "./syntax/tokens";
import { useTokens } from "./syntax/useTokens";

const CONFLICT_MARK = /^(<{7}|={7}|>{7}|\|{7})( |$)/;
// More of either takes a tap, so that a generated or minified file cannot hang a phone.
export const LINES_AT_ONCE = 2000;
const FIRST_CHARACTERS = 2000;
const MORE_CHARACTERS = 20_000;
const BEFORE_DIFFERENCE = 60;
const DEEPEST_INDENT = 8;
const TAB = "  ";

/** In columns, and even, so that it does not move the tab stops. */
function indentOf(text: string): number {
  const start = text.slice(0, DEEPEST_INDENT).replaceAll("\t", TAB);
  const depth = Math.min(start.length - start.trimStart().length, DEEPEST_INDENT);
  return depth - (depth % TAB.length);
}

/** Where to start showing a line, so that its first difference is not clipped off. */
function startOf(text: string, differsAt = 0): number {
  if (text.length <= FIRST_CHARACTERS || differsAt < FIRST_CHARACTERS - BEFORE_DIFFERENCE) return 0;
  const start = differsAt - BEFORE_DIFFERENCE;
  return /[\uDC00-\uDFFF]/.test(text.charAt(start)) ? start - 1 : start;
}

function clipped(pieces: Piece[], start: number, end: number): Piece[] {
  let at = 0;
  return pieces.flatMap((piece) => {
    const text = piece.text.slice(Math.max(0, start - at), Math.max(0, end - at));
    at += piece.text.length;
    return text ? [{ ...piece, text }] : [];
  });
}

/** White space that changed. The style sheet draws each character, so the text stays true. */
function Blank({ text }: { text: string }) {
  const runs = text.match(/\t| +/g) ?? [];
  return (
    <mark>
      {runs.map((run, at) => (
        <span key={at} class={run === "\t" ? "tab" : "spaces"}>
          {run}
        </span>
      ))}
    </mark>
  );
}

function Code({ pieces, tokens }: { pieces: Piece[]; tokens?: Token[] }) {
  const byPiece = tokensByPiece(pieces, tokens);
  return (
    <>
      {pieces.map(({ text, changed }, at) => {
        if (changed && /^[ \t]+$/.test(text)) return <Blank key={at} text={text} />;
        const coloured = byPiece[at]?.map((token, place) => (
          <span key={place} data-scope={token.scope || undefined}>
            <Visible text={token.text} isCode />
          </span>
        ));
        return changed ? <mark key={at}>{coloured}</mark> : coloured;
      })}
    </>
  );
}

export function ShowMore({ says, onClick }: { says: string; onClick(): void }) {
  return (
    <div class="gap">
      <button type="button" onClick={onClick}>
        {says}
      </button>
    </div>
  );
}

function Row(props: { line: Line; tokens?: Token[]; where: Where; isWanted: boolean }) {
  const { line, tokens, where } = props;
  const [more, setMore] = useState({ before: 0, after: 0 });
  const text = textOf(line);
  const from = startOf(text, line.differsAt);
  const [start, end] = [Math.max(0, from - more.before), from + FIRST_CHARACTERS + more.after];
  const isMark = CONFLICT_MARK.test(text);
  // Each edit anywhere in the tree draws every row again, and most are as they were.
  const code = useMemo(
    () => <Code pieces={clipped(line.pieces, start, end)} tokens={isMark ? undefined : tokens} />,
    [line, tokens, start, end],
  );
  return (
    <>
      {start > 0 && (
        <ShowMore
          says={`Show earlier in this line (${start.toLocaleString()} characters)`}
          onClick={() => setMore({ ...more, before: more.before + MORE_CHARACTERS })}
        />
      )}
      <button
        type="button"
        class="line"
        aria-current={props.isWanted ? "location" : undefined}
        data-change={isMark ? "mark" : CHANGE_WORDS[line.sign]}
        onClick={() => getSelection()?.toString() || openComment(where, line)}
      >
        <span class="number">{line.number}</span>
        <span class="sign">{line.sign}</span>
        <code style={{ "--indent": indentOf(text) }}>{code}</code>
        {line.hasRawByte && <span class="line-tag">not UTF-8</span>}
        {line.tag && <span class="line-tag">{line.tag}</span>}
      </button>
      {text.length > end && (
        <ShowMore
          says={`Show more of this line (${(text.length - end).toLocaleString()} characters left)`}
          onClick={() => setMore({ ...more, after: more.after + MORE_CHARACTERS })}
        />
      )}
      <LineComments where={where} line={line} />
    </>
  );
}

/** True once the element has been within two screens of the reader. */
function useHasComeNear(element: { current: Element | null }): boolean {
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    if (isNear || !element.current) return;
    const observer = new IntersectionObserver(
      (entries) => entries.some((entry) => entry.isIntersecting) && setNear(true),
      { rootMargin: "200% 0px" },
    );
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [isNear]);
  return isNear;
}

interface Props {
  lines: Line[];
  keys: Keys;
  where: Where;
  /** The number of the line that the reader came for. */
  wanted?: number;
}

/** Lines that follow each other in a file or its diff. A tap on one comments on it. */
export function Lines({ lines, keys, where, wanted }: Props) {
  const block = useRef<HTMLDivElement>(null);
  const tokens = useTokens(where.path, useHasComeNear(block) ? lines : []);
  return (
    <div ref={block}>
      {lines.map((line) => (
        <Row
          key={keys.get(line)}
          line={line}
          tokens={tokens.get(line)}
          where={where}
          isWanted={line.number === wanted}
        />
      ))}
    </div>
  );
}
