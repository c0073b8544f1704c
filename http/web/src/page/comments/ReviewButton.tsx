import type { Diff } from "../../wire";
import { counted } from "../home/describe";
import { useStore } from "../store";
import { Problem } from "../ui/action";
import { openSheet } from "../ui/Sheet";
import { leftInBrowser } from "./carryOver";
import { Apart } from "./Inline";
import { inFiles } from "./onScreen";
import { ReviewSheet } from "./ReviewSheet";
import { useComments } from "./trees";

/**
 * Goes once at the end of each screen that shows lines, and keeps their comments loaded. It shows
 * those whose files are not there. `diff` is the latest one read, with or without files.
 */
export function ReviewButton({ pane, diff }: { pane: string; diff?: Diff }) {
  const root = diff?.git.root ?? "";
  const { comments, strays, error } = useComments(root);
  const drawn = useStore(inFiles);
  const listed = new Set(diff?.files.map((file) => file.path));
  const elsewhere = comments.filter(({ id, path }) => !drawn.includes(id) && !listed.has(path));
  const label = [
    comments.length && `Review ${counted(comments.length, "comment")}`,
    strays.length && `Place ${counted(strays.length, "earlier comment")}`,
  ].filter(Boolean);
  return (
    <>
      {elsewhere.length > 0 && (
        <section class="card elsewhere" aria-label="Comments on other files">
          <h2>Comments on other files</h2>
          {elsewhere.map((comment) => (
            <Apart key={comment.id} root={root} comment={comment} />
          ))}
        </section>
      )}
      <Problem text={useStore(leftInBrowser)} />
      {error && <p class="footnote">Comments may be out of date. {error} Trying again…</p>}
      {label.length > 0 && (
        <button
          type="button"
          class="button primary floating"
          onClick={() => openSheet(<ReviewSheet root={root} pane={pane} />)}
        >
          {label.join(" · ")}…
        </button>
      )}
    </>
  );
}
