import { useEffect, useState } from "preact/hooks";
import { statusSentence } from "../../review";
import type { Review, SentPick } from "../../wire";
import { ApiError, get, getHeld, post, postOnce } from "../api";
import { findPane, snapshot } from "../board";
import { Unsent } from "../comments/Unsent";
import { counted } from "../home/describe";
import { href, replace } from "../route";
import { ConfirmSheet } from "../sheets/ConfirmSheet";
import { Recipient } from "../sheets/Recipient";
import { useStore } from "../store";
import { messageOf, Problem, useAction, useLoad, usePoll } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { openSheet } from "../ui/Sheet";
import { SendReview } from "./SendReview";

const RETRY = 3000;
const LOOK_AGAIN = 5000;
const list = (signal: AbortSignal) => get("review/list", {}, signal);

function subjectOf({ url, repo, branch }: Pick<SentPick, "url" | "repo" | "branch">): string {
  if (repo) return `Changes in ${repo}${branch ? ` on ${branch}` : ""}`;
  return url.replace(/^https?:\/\//, "");
}

function stateOf(sent: SentPick): string {
  if (!sent.returned) return statusSentence(sent);
  const replies = sent.followUps ? " Your replies to it are not among them." : "";
  // The note may say that its prompt is still in the agent's box.
  const why = sent.delivery_note ? ` ${sent.delivery_note}` : "";
  return `It did not reach the agent, so its comments are unsent again.${replies}${why}`;
}

export function ReviewList() {
  const { value, error } = useLoad(list, [useStore(snapshot)]);
  const [discards, setDiscards] = useState(0);
  const unsent = usePoll(LOOK_AGAIN, (signal) => get("comments/all", {}, signal), [discards]);
  const trees = unsent.value?.trees ?? [];
  const links = [
    ...(value?.drafts ?? []).map(({ id, review }) => ({
      to: href("draft", id),
      subject: subjectOf(review),
      state: `A draft with ${counted(review.selections.length + review.pageNotes.length, "comment")}`,
    })),
    ...(value?.sent ?? []).map((sent) => ({
      to: href("sent", sent.pickId),
      subject: subjectOf(sent),
      state: stateOf(sent),
    })),
  ];
  return (
    <>
      <Bar title="Reviews" back={href()} />
      <main class="content">
        <Problem text={error ?? unsent.error} />
        <Unsent trees={trees} onChange={() => setDiscards(discards + 1)} />
        {value && !links.length && !trees.length ? (
          <Empty title="No reviews yet">
            Hold a server's chip to comment on its page, or tap a line of a diff.
          </Empty>
        ) : (
          <ul class="card" hidden={!links.length}>
            {links.map(({ to, subject, state }) => (
              <li key={to} class="pane">
                <a class="pane-name" href={to}>
                  <h3>{subject}</h3>
                  <p class="muted">{state}</p>
                </a>
              </li>
            ))}
          </ul>
        )}
      </main>
    </>
  );
}

export function DraftScreen({ id }: { id: string }) {
  const { value, error } = useLoad(list, [id]);
  const [edited, setEdited] = useState<Review>();
  const review = edited ?? value?.drafts.find((draft) => draft.id === id)?.review;
  const discard = () => post("review/discard", { draftId: id }).then(() => replace("reviews"));
  const confirm = (
    <ConfirmSheet
      action="Discard the draft"
      consequence="It will not be sent."
      onConfirm={discard}
    />
  );
  return (
    <>
      <Bar
        title="Draft review"
        subtitle={review && <span class="shrinks">{subjectOf(review)}</span>}
        back={href("reviews")}
      />
      <main class="content">
        <Problem text={error} />
        {value && !review && <Empty title="This draft is gone">It was sent or discarded.</Empty>}
        {review && (
          <>
            <SendReview review={review} draftId={id} onChange={setEdited} />
            <button type="button" class="button" onClick={() => openSheet(confirm)}>
              Discard
            </button>
          </>
        )}
      </main>
    </>
  );
}

function useProgress(id: string) {
  const [state, setState] = useState<{ sent?: SentPick; error?: string }>({});
  useEffect(() => {
    const leaving = new AbortController();
    async function keepAsking(since: number) {
      try {
        const sent = await getHeld("review/pick", { id, since }, leaving.signal);
        setState({ sent });
        void keepAsking(sent.seq);
      } catch (error) {
        if (error instanceof ApiError && error.status) setState({ error: messageOf(error) });
        else if (!leaving.signal.aborted) setTimeout(keepAsking, RETRY, -1);
      }
    }
    void keepAsking(-1);
    return () => leaving.abort();
  }, [id]);
  return state;
}

export function SentScreen({ id }: { id: string }) {
  const { sent, error } = useProgress(id);
  const [comment, setComment] = useState("");
  const isWorking = findPane(useStore(snapshot), sent?.paneId ?? "")?.agent_status === "working";
  const reply = useAction(async () => {
    const body = { pickId: id, comment, confirm: isWorking };
    await postOnce("review/pick/follow-up", body, { topic: id });
    setComment("");
  });
  return (
    <>
      <Bar
        title="Review"
        subtitle={sent && <span class="shrinks">{subjectOf(sent)}</span>}
        back={href("reviews")}
      />
      <main class="content">
        <Problem text={error} />
        {sent && (
          <p class="card item status" data-status={sent.status} role="status">
            {stateOf(sent)}
          </p>
        )}
        {sent?.returned && (
          <a class="button" href={href("reviews")}>
            Show unsent comments
          </a>
        )}
        {sent && !sent.returned && (
          <>
            <a class="button" href={href("pane", sent.paneId)}>
              Open the agent
            </a>
            {sent.paneId && <Recipient pane={sent.paneId} />}
            <label>
              Reply
              <textarea
                rows={3}
                value={comment}
                onInput={(event) => setComment(event.currentTarget.value)}
              />
            </label>
            <Problem text={reply.error} />
            <button
              type="button"
              class="button primary"
              disabled={reply.busy || !comment.trim()}
              onClick={() => reply.run()}
            >
              {isWorking ? "Send when it is free" : "Send reply"}
            </button>
          </>
        )}
      </main>
    </>
  );
}
