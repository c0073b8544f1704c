import type { StoredComments } from "../../wire";
import { counted } from "../home/describe";
import { CommentCard } from "./CommentCard";

/** Every unsent comment. It is the only way to those of a folder that has gone. */
export function Unsent({ trees, onChange }: { trees: StoredComments[]; onChange(): void }) {
  return (
    <>
      {trees.map(({ root, comments }) => (
        <details key={root} class="unsent">
          <summary>
            <b>{counted(comments.length, "unsent comment")}</b>
            <span class="muted">{root || "Open a repo's changes to place them"}</span>
          </summary>
          <ul class="items">
            {comments.map((comment) => (
              <CommentCard
                key={comment.id}
                comment={comment}
                removal="Discard"
                onChange={onChange}
              />
            ))}
          </ul>
        </details>
      ))}
    </>
  );
}
