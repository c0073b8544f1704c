import { useEffect, useState } from "preact/hooks";
import { recipientWarning } from "../../review";
import type { SentContents, SentPick } from "../../wire";
import { ApiError, get, getHeld, postOnce } from "../api";
import { findPane, snapshot } from "../board";
import { href } from "../route";
import { Recipient } from "../sheets/Recipient";
import { Settled } from "../sheets/Settled";
import { tabStore, useStore } from "../store";
import { messageOf, Problem, useAction, useLoad, usePoll } from "../ui/action";
import { Bar } from "../ui/Bar";
import { projectOf, stateOf, subjectOf, timeOf } from "./describe";
import { SendTo } from "./SendTo";

const RETRY = 3000;
const LOOK_AGAIN = 3000;

/** What is in each review's reply box. */
const replies = tabStore<Record<string, string>>("crook.replies", {});

function writeReply(id: string, text: string) {
  const { [id]: _, ...others } = replies.value;
  replies.value = text ? { ...others, [id]: text } : others;
}

function moveReply(from: string, to: string) {
  writeReply(to, [replies.value[to], replies.value[from]].filter(Boolean).join("\n\n"));
  writeReply(from, "");
}

/** Asks afresh when `signs` change, since an agent can leave a finished review without news. */
function useProgress(id: string, signs: unknown[]) {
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
  }, [id, ...signs]);
  return state;
}

function Remarks({ remarks, note }: SentContents) {
  return (
    <ul class="items">
      {remarks.map(({ heading, text, edits }, at) => (
        <li key={at} class="card item">
          <h2>{heading}</h2>
          {text && <p class="said">{text}</p>}
          {edits.map((edit) => (
            <p key={edit} class="muted">
              {edit}
            </p>
          ))}
        </li>
      ))}
      <li>
        <details class="fold">
          <summary>All that was sent</summary>
          <pre>{note}</pre>
        </details>
      </li>
    </ul>
  );
}

function ReplyBox({ id, label }: { id: string; label: string }) {
  return (
    <label>
      {label}
      <textarea
        rows={3}
        value={useStore(replies)[id] ?? ""}
        onInput={(event) => writeReply(id, event.currentTarget.value)}
      />
    </label>
  );
}

function Reply({ sent, onDone }: { sent: SentPick; onDone(): void }) {
  const { pickId, paneId, recipient } = sent;
  const comment = useStore(replies)[pickId] ?? "";
  const isWorking = findPane(useStore(snapshot), paneId)?.agent_status === "working";
  const reply = useAction(async () => {
    const body = { pickId, comment, confirm: isWorking };
    await postOnce("review/pick/follow-up", body, { topic: pickId }).finally(onDone);
    if (replies.value[pickId] === comment) writeReply(pickId, "");
  });
  return (
    <>
      <a class="button" href={href("pane", paneId)}>
        Open the agent
      </a>
      <Recipient pane={paneId} />
      <ReplyBox id={pickId} label="Reply" />
      <Problem text={reply.error} />
      <Settled shown={`${paneId} ${recipient}`}>
        <button
          type="button"
          class="button primary"
          disabled={reply.busy || !comment.trim()}
          onClick={() => reply.run()}
        >
          {isWorking ? "Send when it is free" : "Send reply"}
        </button>
      </Settled>
    </>
  );
}

function Resend({ sent: { pickId, url } }: { sent: SentPick }) {
  const load = (signal: AbortSignal) => get("review/targets", { url, pickId }, signal);
  const targets = usePoll(LOOK_AGAIN, load, [useStore(snapshot)]);

  async function send(paneId: string, confirm: boolean) {
    const comment = replies.value[pickId] ?? "";
    const body = { pickId, paneId, comment, confirm };
    const again = await postOnce("review/resend", body, { topic: pickId });
    // What was typed meanwhile was not sent, so it goes on to the new review's reply box.
    if (replies.value[pickId] !== comment) moveReply(pickId, again.pickId);
    else writeReply(pickId, "");
    return again.pickId;
  }

  return (
    <>
      <ReplyBox id={pickId} label="Anything to add" />
      <SendTo
        label="Send it all to this agent"
        agents={targets.value?.candidates ?? []}
        problem={targets.error ?? targets.value?.message}
        isEmpty={false}
        send={send}
      />
    </>
  );
}

function NextStep({ sent, onDone }: { sent: SentPick; onDone(): void }) {
  const { pickId, resentAs } = sent;
  if (sent.returned) {
    return (
      <a class="button" href={href("reviews")}>
        Show unsent comments
      </a>
    );
  }
  if (resentAs) {
    return (
      <a class="button" href={href("sent", resentAs)} onClick={() => moveReply(pickId, resentAs)}>
        Show the new review
      </a>
    );
  }
  const warning = recipientWarning(sent);
  const needsAgent = sent.status === "lost" || sent.recipient === "gone";
  return (
    <>
      {warning && <p class="stale">{warning}</p>}
      <Settled shown={String(needsAgent)}>
        {needsAgent ? <Resend sent={sent} /> : <Reply sent={sent} onDone={onDone} />}
      </Settled>
    </>
  );
}

export function SentScreen({ id }: { id: string }) {
  const [tries, setTries] = useState(0);
  const agents = useStore(snapshot)?.panes.map((pane) => `${pane.pane_id} ${pane.agent}`);
  const { sent, error } = useProgress(id, [tries, agents?.join()]);
  const load = (signal: AbortSignal) => get("review/sent", { id }, signal);
  const contents = useLoad(load, [id, sent?.seq]);
  return (
    <>
      <Bar
        title="Review"
        subtitle={sent && <span class="shrinks">{subjectOf(sent)}</span>}
        back={href("reviews")}
      />
      <main class="content">
        <Problem text={error ?? contents.error} />
        {sent && (
          <p class="card item status" data-status={sent.status} role="status">
            {stateOf(sent)}
          </p>
        )}
        {sent?.agent && (
          <p class="muted">
            To {sent.agent} in {projectOf(sent)}, {timeOf(sent.sentAt)}
          </p>
        )}
        {contents.value && <Remarks {...contents.value} />}
        {sent && (contents.value || contents.error) && (
          <NextStep sent={sent} onDone={() => setTries(tries + 1)} />
        )}
      </main>
    </>
  );
}
