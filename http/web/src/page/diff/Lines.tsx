import { Fragment } from "preact";
import { useStore } from "../store";
import { openSheet } from "../ui/Sheet";
import { CommentSheet, commentOn, comments, type Where } from "./comments";
import { CHANGE_WORDS, type Line } from "./parse";

const CONFLICT_MARK = /^(<{7}|={7}|>{7}|\|{7})( |$)/;

export function Lines({ lines, where }: { lines: Line[]; where: Where }) {
  useStore(comments);
  return (
    <>
      {lines.map((line) => {
        const comment = commentOn(where, line)?.comment;
        return (
          <Fragment key={line.sign + line.number}>
            <button
              type="button"
              class="line"
              data-change={
                CONFLICT_MARK.test(line.pieces[0]?.text ?? "") ? "mark" : CHANGE_WORDS[line.sign]
              }
              onClick={() =>
                getSelection()?.toString() || openSheet(<CommentSheet where={where} line={line} />)
              }
            >
              <span class="number">{line.number}</span>
              <span class="sign">{line.sign}</span>
              <code>
                {line.pieces.map((piece, at) =>
                  piece.changed ? <mark key={at}>{piece.text}</mark> : piece.text,
                )}
              </code>
            </button>
            {comment && <p class="line-comment">{comment}</p>}
          </Fragment>
        );
      })}
    </>
  );
}
