import type { LineComment } from "../../wire";
import { Visible } from "../ui/Visible";
import { headingOf, remarksOn } from "./places";

export function Remarks({ comment }: { comment: LineComment }) {
  const remarks = remarksOn(comment);
  return remarks.length ? <small class="remarks">{remarks.join(" · ")}</small> : null;
}

export function Code({ text }: { text: string }) {
  return (
    <code class="quoted-line">
      <Visible text={text.trim() || "(a blank line)"} isCode />
    </code>
  );
}

/** A comment away from its line, with that line's place and text. */
export function Quote({ comment }: { comment: LineComment }) {
  return (
    <>
      <b class="comment-place">
        <Visible text={headingOf(comment)} />
      </b>
      <Remarks comment={comment} />
      <Code text={comment.written_on.code} />
      <span class="comment-text">{comment.text}</span>
    </>
  );
}
