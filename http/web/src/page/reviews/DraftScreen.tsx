import { useEffect, useMemo } from "preact/hooks";
import { listsOf } from "../../drafts/items";
import { canOutliveTab } from "../../drafts/outbox";
import { localShelf } from "../../drafts/shelf";
import { DraftSync } from "../../drafts/sync";
import type { DraftUpdate, Review } from "../../wire";
import { ApiError, get, post, postOnce } from "../api";
import { snapshot } from "../board";
import { href, replace } from "../route";
import { ConfirmSheet } from "../sheets/ConfirmSheet";
import { useStore } from "../store";
import { Problem, usePoll } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { openSheet } from "../ui/Sheet";
import { DraftItems } from "./DraftItems";
import { folderName, pageName } from "./describe";
import { SendTo } from "./SendTo";

const LOOK_AGAIN = 3000;
const NO_TREE =
  "An older crook saved this draft without its project, so it goes by its address. " +
  "Check the repo below.";

function exchange(update: DraftUpdate) {
  const keepalive = canOutliveTab(JSON.stringify(update));
  return post("review/draft", update, { keepalive }).catch((error) => {
    throw error instanceof ApiError && error.status ? error : new Error("crook does not answer.");
  });
}

function SendDraft({ id, draft, review }: { id: string; draft: DraftSync; review: Review }) {
  const load = (signal: AbortSignal) =>
    get("review/targets", { url: review.url, draftId: id }, signal);
  const targets = usePoll(LOOK_AGAIN, load, [useStore(snapshot)]);

  async function send(paneId: string, confirm: boolean) {
    const body = { ...review, ...(await draft.toSend()), paneId, confirm };
    return (await postOnce("review/send", body, { topic: id })).pickId;
  }

  return (
    <SendTo
      agents={targets.value?.candidates ?? []}
      problem={targets.error ?? targets.value?.message}
      contents={String(draft.state.value.outsideChanges)}
      isEmpty={false}
      send={send}
    />
  );
}

/** A draft may have been written by the page's own scripts, so all of it is shown before it goes. */
export function DraftScreen({ id }: { id: string }) {
  const draft = useMemo(() => new DraftSync(exchange, localShelf, id), [id]);
  useEffect(() => {
    void draft.start();
    return () => draft.stop();
  }, [draft]);
  const { items, view, error, warning } = useStore(draft.state);
  const review = { url: view?.url ?? "", ...listsOf(items) };
  const hasComments = review.selections.length + review.pageNotes.length > 0;

  async function discard() {
    draft.remove(items); // Only those that were on show.
    await draft.toSend();
    replace("reviews");
  }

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
        subtitle={
          view?.url && (
            <>
              {view.root && <span>{folderName(view.root)} · </span>}
              <span class="shrinks">{pageName(view.url)}</span>
            </>
          )
        }
        back={href("reviews")}
      />
      <main class="content">
        <Problem text={warning ?? error} />
        {view && !hasComments && (
          <Empty title="This draft is empty">It was sent or discarded.</Empty>
        )}
        {view?.pickId && !hasComments && (
          <a class="button" href={href("sent", view.pickId)}>
            Show what was last sent
          </a>
        )}
        {view && hasComments && (
          <>
            <DraftItems review={review} onChange={(edited) => draft.replace(edited)} />
            {!view.root && <p class="stale">{NO_TREE}</p>}
            <SendDraft id={id} draft={draft} review={review} />
            <button type="button" class="button" onClick={() => openSheet(confirm)}>
              Discard
            </button>
          </>
        )}
      </main>
    </>
  );
}
