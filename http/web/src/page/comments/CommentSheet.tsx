// Writing one comment. The sheet stays open, with its text, until the daemon has that.
import { useState } from "preact/hooks";
import { newKey } from "../../requestKeys";
import type { LineComment, NewComment } from "../../wire";
import { ApiError, post } from "../api";
import type { Line } from "../diff/parse";
import { Problem, useAction } from "../ui/action";
import { closeSheet, openSheet, Sheet } from "../ui/Sheet";
import { codeOf, isOnLine, linesAround, type Where } from "./places";
import { Code } from "./Quote";
import { commentsOf, reloadComments, useComments } from "./trees";

const CONFLICT = 409;

type Target = Omit<NewComment, "id" | "text">;

interface Props {
  target: Target;
  /** The comment as it was when the sheet opened, unless it is a new one. */
  before?: LineComment;
  onDone(): void;
}

function CommentSheet({ target, before, onDone }: Props) {
  const [text, setText] = useState(before?.text ?? "");
  const [newId, setNewId] = useState(newKey);
  const now = useComments(target.root).comments.find(({ id }) => id === before?.id);
  const [isRefused, setRefused] = useState(false);
  // Another screen's change is overwritten only after one refusal, and with its words in view.
  const basis = isRefused ? now : before;
  const isRemoval = basis && !text.trim();

  function write() {
    if (!basis) return post("comments/add", { ...target, id: newId, text });
    const seen = { id: basis.id, version: basis.version };
    return isRemoval ? post("comments/delete", seen) : post("comments/edit", { ...seen, text });
  }

  const save = useAction(async () => {
    try {
      await write();
    } catch (error) {
      if (error instanceof ApiError && error.status === CONFLICT) {
        setRefused(true);
        setNewId(newKey());
      }
      throw error;
    } finally {
      reloadComments(target.root);
    }
    onDone();
  });

  const theirs = now && before && ![before.text, text].includes(now.text) ? now.text : "";
  const label = !basis ? "Add to the review" : isRefused ? "Replace it with mine" : "Save";
  return (
    <Sheet title={`${target.path}:${target.line}`} sticky>
      <Code text={target.code ?? ""} />
      <textarea
        aria-label="Comment"
        rows={4}
        value={text}
        readOnly={save.busy}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <Problem text={save.error} />
      {theirs && (
        <p class="line-comment">
          <small class="remarks">On another screen, it now says</small>
          <span class="comment-text">{theirs}</span>
        </p>
      )}
      <button
        type="button"
        class="button primary"
        disabled={save.busy || !(basis || text.trim())}
        onClick={() => save.run()}
      >
        {isRemoval ? "Remove the comment" : label}
      </button>
    </Sheet>
  );
}

/** Comment on a line, or edit the comment that it has. */
export function openComment(where: Where, line: Line) {
  const { root, path, revision, oldPath: old_path, oldRevision: old_revision } = where;
  const place = { root, path, revision, old_path, old_revision, line: line.number };
  const seen = { code: codeOf(line), deleted: line.sign === "-", ...linesAround(where, line) };
  const before = commentsOf(root).comments.find((comment) => isOnLine(comment, where, line));
  openSheet(<CommentSheet target={{ ...place, ...seen }} before={before} onDone={closeSheet} />);
}

export function editComment(root: string, comment: LineComment, onDone = closeSheet) {
  const { path, line, code, deleted, revision } = comment.written_on;
  // Where the words go if the comment is sent or deleted while they are being written.
  const target: Target = deleted
    ? { root, code, deleted, line, path: comment.path, old_path: path, old_revision: revision }
    : comment.line
      ? { root, code, path: comment.path, line: comment.line }
      : { root, code, path, line, revision };
  openSheet(<CommentSheet target={target} before={comment} onDone={onDone} />);
}
