// Comments among the lines of a file.
import type { LineComment } from "../../wire";
import type { Line } from "../diff/parse";
import { useStore } from "../store";
import { editComment } from "./CommentSheet";
import { inFiles, underLines, useListedIn } from "./onScreen";
import { isInFile, isOnLine, noteDrawn, type Where } from "./places";
import { Quote, Remarks } from "./Quote";
import { useSomeComments } from "./trees";

interface Props {
  root: string;
  comment: LineComment;
}

function UnderLine({ root, comment }: Props) {
  useListedIn(underLines, comment.id);
  return (
    <button type="button" class="line-comment" onClick={() => editComment(root, comment)}>
      <Remarks comment={comment} />
      <span class="comment-text">{comment.text}</span>
    </button>
  );
}

export function Apart({ root, comment }: Props) {
  return (
    <button type="button" class="line-comment apart" onClick={() => editComment(root, comment)}>
      <Quote comment={comment} />
    </button>
  );
}

function InFile(props: Props) {
  useListedIn(inFiles, props.comment.id);
  return useStore(underLines).includes(props.comment.id) ? null : <Apart {...props} />;
}

/** Goes under each line. */
export function LineComments({ where, line }: { where: Where; line: Line }) {
  noteDrawn(where, line);
  const comments = useSomeComments(where.root, (comment) => isOnLine(comment, where, line));
  return (
    <>
      {comments.map((comment) => (
        <UnderLine key={comment.id} root={where.root} comment={comment} />
      ))}
    </>
  );
}

/** Goes at the top of a file's body, for the comments whose lines are not on the screen. */
export function FileComments({ where }: { where: Where }) {
  const comments = useSomeComments(where.root, (comment) => isInFile(comment, where));
  return (
    <>
      {comments.map((comment) => (
        <InFile key={comment.id} root={where.root} comment={comment} />
      ))}
    </>
  );
}
