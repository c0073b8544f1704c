// Writing one comment. Its text is kept until the daemon has that.
import { useState } from "preact/hooks";
import type { LineComment, NewComment } from "../../wire";
import { ApiError, get, post } from "../api";
import type { Line } from "../diff/parse";
import { Kept } from "../sheets/Kept";
import { findTyped, type Subject, useTyped } from "../sheets/typed";
import { Problem, useAction } from "../ui/action";
import { closeSheet, openSheet, Sheet, useOwnSheet } from "../ui/Sheet";
import { codeOf, isNowAt, isOnLine, linesAround, type Where } from "./places";
import { Code } from "./Quote";
import { commentsOf, reloadComments, useComments } from "./trees";

const CONFLICT = 409;

type Target = Omit<NewComment, "id" | "text">;

interface Props {
  subject: Subject;
  target: Target;
  /** The comment as it was when the sheet opened, unless it is a new one. */
  before?: LineComment;
  onDone(): void;
}

function CommentSheet({ subject, target, before, onDone }: Props) {
  const own = useOwnSheet();
  const field = useTyped(subject, before?.text);
  const { text } = field;
  const [hasEnded, setEnded] = useState(false);
  const id = before && !hasEnded ? before.id : field.id;
  const now = useComments(target.root).comments.find((comment) => comment.id === id);
  const [isRefused, setRefused] = useState(false);
  // A try whose reply was lost may have been saved. Those words are not another screen's.
  const [tried, setTried] = useState<string[]>([]);
  const isMine = now && tried.includes(now.text);
  // Another screen's change is overwritten only after one refusal, and with its words in view.
  const basis = isRefused || (before && isMine) ? now : before;
  const isRemoval = basis && !text.trim();

  function write() {
    if (!basis) return post("comments/add", { ...target, id, text });
    const seen = { id: basis.id, version: basis.version };
    return isRemoval ? post("comments/delete", seen) : post("comments/edit", { ...seen, text });
  }

  /** Only words whose comment was sent or deleted need a new id. Any others would be doubled. */
  async function renewIdIfEnded() {
    const { comments, strays } = await get("comments", { root: target.root });
    if ([...comments, ...strays].some((comment) => comment.id === id)) return;
    field.renewId();
    setEnded(true);
  }

  const save = useAction(async () => {
    setTried([...tried, text]);
    try {
      await field.send<unknown>(write);
    } catch (error) {
      if (error instanceof ApiError && error.status === CONFLICT) {
        await renewIdIfEnded();
        setRefused(true);
      }
      throw error;
    } finally {
      reloadComments(target.root);
    }
    if (own.isOpen()) onDone();
  });

  const theirs = now && !isMine && ![field.original, text].includes(now.text) ? now.text : "";
  const label = !basis ? "Add to the review" : isRefused ? "Replace it with mine" : "Save";
  return (
    <Sheet title={`${target.path}:${target.line}`} sticky>
      <Code text={target.code ?? ""} />
      <textarea
        aria-label="Comment"
        rows={4}
        value={text}
        readOnly={save.busy}
        onInput={(event) => field.write(event.currentTarget.value)}
      />
      <Kept field={field} busy={save.busy} />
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

/** The subject of a new comment on a line. Text that was left on it follows it if it has moved. */
function subjectOf(where: Where, line: Line): Subject {
  const isDeleted = line.sign === "-";
  const revision = isDeleted ? where.oldRevision : where.revision;
  const what = JSON.stringify([where.root, where.branch, where.path, revision, isDeleted]);
  const code = codeOf(line);
  const left = findTyped(({ subject: [kind, of, was, number, around] }) => {
    if (kind !== "line" || of !== what || was !== code) return false;
    const written = { code, line: Number(number), ...JSON.parse(String(around)) };
    return isNowAt(written, where, line);
  });
  const around = JSON.stringify(linesAround(where, line));
  return left?.subject ?? ["line", what, code, line.number, around];
}

/** If the reply to adding it was lost, what was typed after that is still under its line. */
function subjectOfEdit({ id }: LineComment): Subject {
  return findTyped((typed) => typed.id === id)?.subject ?? ["comment", id];
}

/** Comment on a line, or edit the comment that it has. */
export function openComment(where: Where, line: Line) {
  const { root, path, revision, oldPath: old_path, oldRevision: old_revision } = where;
  const place = { root, path, revision, old_path, old_revision, line: line.number };
  const checkedOut = { branch: where.branch, head: where.head };
  const seen = { code: codeOf(line), deleted: line.sign === "-", ...linesAround(where, line) };
  const before = commentsOf(root).comments.find((comment) => isOnLine(comment, where, line));
  const target = { ...place, ...checkedOut, ...seen };
  const subject = before ? subjectOfEdit(before) : subjectOf(where, line);
  openSheet(<CommentSheet {...{ subject, target, before }} onDone={closeSheet} />);
}

export function editComment(root: string, comment: LineComment, onDone = closeSheet) {
  const { path, line, code, above, below, deleted, revision } = comment.written_on;
  const seen = { root, code, above, below, branch: comment.other_branch };
  // Where the words go if the comment is sent or deleted while they are being written.
  const target: Target = deleted
    ? { ...seen, deleted, line, path: comment.path, old_path: path, old_revision: revision }
    : comment.line
      ? { ...seen, path: comment.path, line: comment.line }
      : { ...seen, path, line, revision };
  const subject = subjectOfEdit(comment);
  openSheet(<CommentSheet {...{ subject, target, onDone }} before={comment} />);
}
