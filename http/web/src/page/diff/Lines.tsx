import { Fragment } from "preact";
import { LineComments, openComment, type Where } from "../comments";
import { CHANGE_WORDS, type Line } from "./parse";

const CONFLICT_MARK = /^(<{7}|={7}|>{7}|\|{7})( |$)/;

export function Lines({ lines, where }: { lines: Line[]; where: Where }) {
  return (
    <>
      {lines.map((line) => {
        return (
          <Fragment key={line.sign + line.number}>
            <button
              type="button"
              class="line"
              data-change={
                CONFLICT_MARK.test(line.pieces[0]?.text ?? "") ? "mark" : CHANGE_WORDS[line.sign]
              }
              onClick={() => getSelection()?.toString() || openComment(where, line)}
            >
              <span class="number">{line.number}</span>
              <span class="sign">{line.sign}</span>
              <code>
                {line.pieces.map((piece, at) =>
                  piece.changed ? <mark key={at}>{piece.text}</mark> : piece.text,
                )}
              </code>
            </button>
            <LineComments where={where} line={line} />
          </Fragment>
        );
      })}
    </>
  );
}
