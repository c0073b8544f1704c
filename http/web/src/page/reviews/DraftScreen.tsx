import { useEffect, useMemo, useState } from "preact/hooks";
import { listsOf } from "../../drafts/items";
import { canOutliveTab } from "../../drafts/outbox";
import { localShelf } from "../../drafts/shelf";
import { DraftSync } from "../../drafts/sync";
import type { DraftItem, DraftUpdate, DraftView } from "../../wire";
import { ApiError, get, post, postOnce } from "../api";
import { snapshot } from "../board";
import { counted } from "../home/describe";
import { href, replace } from "../route";
import { ConfirmSheet } from "../sheets/ConfirmSheet";
import { useStore } from "../store";
import { Problem, usePoll } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { openSheet } from "../ui/Sheet";
import { cardId, DraftItems } from "./DraftItems";
import { folderName, pageName } from "./describe";
import { SendTo } from "./SendTo";

const LOOK_AGAIN = 3000;
const NOT_SAVED = "crook does not answer. Check the connection. The page keeps trying.";
const NO_TREE =
  "An older crook saved this draft without its project, so it goes by its address. " +
  "Check the repo below.";

function exchange(update: DraftUpdate) {
  const keepalive = canOutliveTab(JSON.stringify(update));
  return post("review/draft", update, { keepalive }).catch((error) => {
    throw error instanceof ApiError && error.status ? error : new Error(NOT_SAVED);
  });
}

/**
 * A draft that has comments. The page's own scripts can change it at any moment, far from where
 * the person is looking. So a comment that changes must be shown before anything can be sent, and
 * the URL and the console errors stay as they were at first.
 */
function OpenDraft({ draft, view }: { draft: DraftSync; view: DraftView }) {
  const { items, outsideChanges } = useStore(draft.state);
  const [atFirst] = useState({ url: view.url ?? "", items });
  const [read, setRead] = useState(items);
  const comments = items.filter((item) => !item.error);
  const errors = atFirst.items.filter(
    ({ id, error }) => error && items.some((now) => now.id === id),
  );
  const unread = comments.filter((item) => !read.includes(item) && !draft.wrote(item));
  const review = { url: atFirst.url, ...listsOf([...comments, ...errors]) };

  const load = (signal: AbortSignal) =>
    get("review/targets", { url: review.url, draftId: view.id }, signal);
  const targets = usePoll(LOOK_AGAIN, load, [useStore(snapshot)]);

  async function send(paneId: string, confirm: boolean) {
    const body = { ...review, ...(await draft.toSend()), paneId, confirm };
    return (await postOnce("review/send", body, { topic: view.id })).pickId;
  }

  async function discard(isOpen: () => boolean) {
    draft.remove(items.filter((item) => !unread.includes(item)));
    await draft.toSend();
    if (isOpen()) replace("reviews");
  }

  function show(item: DraftItem) {
    document.getElementById(cardId(item.id))?.scrollIntoView();
    setRead([...read.filter((one) => items.includes(one)), item]);
  }

  const next = unread[0];
  const showNext = next && (
    <button type="button" class="button" onClick={() => show(next)}>
      {counted(unread.length, "comment")} changed. Read {unread.length > 1 ? "the first" : "it"}
    </button>
  );
  const confirm = (
    <ConfirmSheet
      action="Discard the draft"
      consequence="It will not be sent."
      onConfirm={discard}
    />
  );
  return (
    <>
      <DraftItems
        review={review}
        onChange={({ selections, pageNotes }) =>
          draft.replace({ ...listsOf(items), selections, pageNotes })
        }
      />
      {!view.root && <p class="stale">{NO_TREE}</p>}
      <SendTo
        agents={targets.value?.candidates ?? []}
        problem={targets.error ?? targets.value?.message}
        contents={`${outsideChanges} ${unread.length}`}
        isEmpty={false}
        branch={view.branch}
        first={showNext}
        send={send}
      />
      <button type="button" class="button" onClick={() => openSheet(confirm)}>
        Discard
      </button>
    </>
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
  const hasComments = items.some((item) => !item.error);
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
        {view && hasComments && <OpenDraft draft={draft} view={view} />}
      </main>
    </>
  );
}
