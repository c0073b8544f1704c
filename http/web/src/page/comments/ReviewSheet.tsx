import { useState } from "preact/hooks";
import { NoReply } from "../../requestKeys";
import type { LineComment } from "../../wire";
import { post, postOnce } from "../api";
import { SendTo } from "../reviews/SendTo";
import { Problem } from "../ui/action";
import { openSheet, Sheet } from "../ui/Sheet";
import { useAgentsIn } from "./agents";
import { CommentCard } from "./CommentCard";
import { editComment } from "./CommentSheet";
import { reloadComments, useComments } from "./trees";

function Strays({ root, strays }: { root: string; strays: LineComment[] }) {
  return (
    <section class="items" aria-label="Comments to place">
      <p class="muted">
        crook cannot tell whether these were written on this repo. They are not sent unless you add
        them.
      </p>
      <ul class="items">
        {strays.map((comment) => (
          <CommentCard
            key={comment.id}
            comment={comment}
            removal="Discard"
            action={{
              label: "Add to this review",
              run: () => post("comments/place", { root, id: comment.id, version: comment.version }),
            }}
            onChange={() => reloadComments(root)}
          />
        ))}
      </ul>
    </section>
  );
}

/** A work tree's comments. It stays with that tree, wherever `pane` goes while it is open. */
export function ReviewSheet({ root, pane }: { root: string; pane: string }) {
  const known = useComments(root);
  const { agents, problem } = useAgentsIn(root, pane);
  // The list that was tapped on stays in view until the daemon has said what became of it.
  const [frozen, freeze] = useState<LineComment[]>();
  const comments = frozen ?? known.comments;
  const [ticks, setTicks] = useState<Record<string, boolean>>({});
  // One whose line is only on another branch would mean nothing to the agent here.
  const isIncluded = ({ id, other_branch, outdated }: LineComment) =>
    !other_branch || (ticks[id] ?? !outdated);
  const included = comments.filter(isIncluded).map(({ id, version }) => ({ id, version }));

  async function send(agent: string, confirm: boolean) {
    freeze(comments);
    try {
      const body = { root, pane: agent, comments: included, confirm };
      return (await postOnce("comments/send", body, { topic: root })).review;
    } catch (error) {
      if (!(error instanceof NoReply)) freeze(undefined);
      throw error;
    }
  }

  const reopen = () => openSheet(<ReviewSheet root={root} pane={pane} />);
  return (
    <Sheet title="Your review" sticky>
      <Problem text={known.error} />
      <ul class="items" aria-label="Comments to send">
        {comments.map((comment) => (
          <CommentCard
            key={comment.id}
            comment={comment}
            removal="Remove"
            action={{ label: "Edit", run: () => editComment(root, comment, reopen) }}
            isLocked={Boolean(frozen)}
            onChange={() => reloadComments(root)}
          >
            {comment.other_branch && (
              <label class="choice">
                <input
                  type="checkbox"
                  checked={isIncluded(comment)}
                  disabled={Boolean(frozen)}
                  onChange={() => setTicks({ ...ticks, [comment.id]: !isIncluded(comment) })}
                />
                Send it on this branch
              </label>
            )}
          </CommentCard>
        ))}
      </ul>
      {known.strays.length > 0 && <Strays root={root} strays={known.strays} />}
      {comments.length > 0 ? (
        <SendTo
          agents={agents}
          problem={problem}
          contents={JSON.stringify(included)}
          isEmpty={!included.length}
          send={send}
        />
      ) : (
        !known.strays.length && <p class="muted">No comment is waiting to be sent.</p>
      )}
    </Sheet>
  );
}
