import type { Line } from "./parse";

const WORDS = { "+": "added", "-": "deleted", " ": "same" };
const CONFLICT_MARK = /^(<{7}|={7}|>{7}|\|{7})( |$)/;

export function Lines({ lines }: { lines: Line[] }) {
  return (
    <>
      {lines.map((line) => (
        <div
          key={line.sign + line.number}
          class="line"
          data-change={CONFLICT_MARK.test(line.pieces[0]?.text ?? "") ? "mark" : WORDS[line.sign]}
        >
          <span class="number">{line.number}</span>
          <span class="sign">{line.sign}</span>
          <code>
            {line.pieces.map((piece, at) =>
              piece.changed ? <mark key={at}>{piece.text}</mark> : piece.text,
            )}
          </code>
        </div>
      ))}
    </>
  );
}
