// Comments on a diff's lines. They go to the agent by the same path as a review of a page.
import { useState } from "preact/hooks";
import type { Diff, Selection } from "../../wire";
import { type Line, textOf } from "../diff/parse";
import { counted } from "../home/describe";
import { SendReview } from "../reviews/SendReview";
import { Store, useStore } from "../store";
import { closeSheet, openSheet, Sheet } from "../ui/Sheet";

const KEY = "crook.comments";
const NO_BOX = { x: 0, y: 0, width: 0, height: 0 };

/** A file as the screen shows it. */
export interface Where {
  pane: string;
  /** The work tree: the diff's `git.root`. */
  root: string;
  path: string;
  oldPath?: string;
  /** The commit that deleted lines are numbered in. */
  oldRevision?: string;
  /** The commit that the other lines are numbered in, when it is not the work tree that is shown. */
  revision?: string;
}

/** By pane. */
const comments = new Store<Record<string, Selection[]>>(
  JSON.parse(localStorage.getItem(KEY) ?? "{}"),
);
comments.subscribe(() => localStorage.setItem(KEY, JSON.stringify(comments.value)));

function setComments(pane: string, selections: Selection[]) {
  const { [pane]: _, ...others } = comments.value;
  comments.value = selections.length ? { ...others, [pane]: selections } : others;
}

function commentOn({ pane, path }: Where, line: Line): Selection | undefined {
  return comments.value[pane]?.find(
    ({ source, text }) =>
      source?.line === line.number && source.file === path && text === line.sign + textOf(line),
  );
}

function CommentSheet({ where, line }: { where: Where; line: Line }) {
  const before = commentOn(where, line);
  const [comment, setComment] = useState(before?.comment ?? "");

  function save() {
    const others = (comments.value[where.pane] ?? []).filter((other) => other !== before);
    const source = { file: where.path, line: line.number };
    const selection: Selection = {
      kind: "element",
      comment,
      box: NO_BOX,
      source,
      text: line.sign + textOf(line),
    };
    setComments(where.pane, comment.trim() ? [...others, selection] : others);
    closeSheet();
  }

  return (
    <Sheet title={`${where.path}:${line.number}`} sticky>
      <pre class="muted">{textOf(line).trim()}</pre>
      <textarea
        aria-label="Comment"
        rows={3}
        value={comment}
        onInput={(event) => setComment(event.currentTarget.value)}
      />
      <button type="button" class="button primary" onClick={save}>
        {before && !comment.trim() ? "Remove the comment" : "Add to the review"}
      </button>
    </Sheet>
  );
}

function ReviewSheet({ pane }: { pane: string }) {
  const selections = useStore(comments)[pane] ?? [];
  return (
    <Sheet title="Your review" sticky>
      <SendReview
        review={{ url: `diff:${pane}`, selections, pageNotes: [], consoleErrors: [] }}
        onChange={(review) => setComments(pane, review.selections)}
        onSent={() => setComments(pane, [])}
      />
    </Sheet>
  );
}

export function openComment(where: Where, line: Line) {
  openSheet(<CommentSheet where={where} line={line} />);
}

/** Goes under each line. */
export function LineComments({ where, line }: { where: Where; line: Line }) {
  useStore(comments);
  const comment = commentOn(where, line)?.comment;
  return comment ? <p class="line-comment">{comment}</p> : null;
}

/** Goes at the top of a file's body, for the comments whose lines are not on the screen. */
export function FileComments(_: { where: Where }) {
  return null;
}

/** Goes in the banner of a conflict. */
export function ResolveButton(_: { pane: string; diff: Diff }) {
  return null;
}

/** Goes once on each screen that shows lines. `diff` is the latest one read, with or without files. */
export function ReviewButton({ pane }: { pane: string; diff?: Diff }) {
  const count = useStore(comments)[pane]?.length;
  return count ? (
    <button
      type="button"
      class="button primary floating"
      onClick={() => openSheet(<ReviewSheet pane={pane} />)}
    >
      Review {counted(count, "comment")}…
    </button>
  ) : null;
}
