import { useEffect, useState } from "preact/hooks";
import { projectOf } from "../page/reviews/describe";
import { useAgentChoice } from "../page/sheets/AgentChoice";
import { Settled } from "../page/sheets/Settled";
import { useStore } from "../page/store";
import { Problem, useAction, usePoll } from "../page/ui/action";
import { branchWarning, recipientWarning, statusSentence } from "../review";
import type { DraftView } from "../wire";
import { type Courier, change, draftState, sendTray, tray } from "./tray";

const ASK_EVERY = 1500;

type Direct = Extract<Courier, { kind: "direct" }>;

function SendButton(props: {
  label: string;
  isWorking: boolean;
  disabled: boolean;
  /** Changes when something other than this tab changes what would be sent, or to whom. */
  shown: string;
  onSend(confirm: boolean): Promise<void>;
}) {
  const [warned, setWarned] = useState(false);
  const send = useAction(async () => {
    if (props.isWorking && !warned && !send.isInDoubt) return setWarned(true);
    await props.onSend(warned);
    setWarned(false);
  });
  return (
    <>
      <Problem text={send.error} />
      {warned && <p>This agent is working. It gets this when its turn ends.</p>}
      <Settled shown={props.shown}>
        <button
          type="button"
          class="primary"
          disabled={props.disabled || send.busy}
          onClick={() => send.run()}
        >
          {warned ? "Send when it is free" : props.label}
        </button>
      </Settled>
    </>
  );
}

function SendToAgent({ courier }: { courier: Direct }) {
  const { view, outsideChanges } = useStore(draftState);
  const targets = usePoll(ASK_EVERY, () => courier.targets(view?.id), [view?.id]);
  const { agent, choice } = useAgentChoice(targets.value?.candidates ?? []);
  return (
    <>
      <Problem text={targets.error ?? targets.value?.message} />
      {choice}
      {agent && (
        <p>
          To {agent.agent} in {agent.repo || agent.cwd}
          {agent.repo && `, on ${agent.branch || "no branch"}`} ({agent.paneId})
        </p>
      )}
      <Problem text={branchWarning(view?.branch, agent)} />
      <SendButton
        shown={String(outsideChanges)}
        label="Send"
        isWorking={agent?.status === "working"}
        disabled={!agent}
        onSend={(confirm) => sendTray(courier, agent?.paneId ?? "", confirm)}
      />
    </>
  );
}

/** A reply that has been begun stays with its review, even if another tab sends a newer one. */
function Reply({ courier, latest }: { courier: Direct; latest: string }) {
  const { pickId, comment } = useStore(tray).reply ?? { pickId: latest, comment: "" };
  const { value, error } = usePoll(ASK_EVERY, () => courier.pick(pickId), [pickId]);
  const sent = value?.pickId === pickId ? value : undefined;
  const write = (text: string) => change({ reply: text ? { pickId, comment: text } : undefined });
  return (
    <>
      {sent && (
        <p>
          {`Reply to ${sent.agent} in ${projectOf(sent)}, pane ${sent.paneId}`}
          {pickId !== latest && `, on the earlier review “${sent.summary}”`}
        </p>
      )}
      <Problem text={error ?? (sent && recipientWarning(sent))} />
      <textarea
        aria-label="Reply"
        placeholder="Reply"
        rows={2}
        value={comment}
        onInput={(event) => write(event.currentTarget.value)}
      />
      <SendButton
        shown={pickId}
        label="Send reply"
        isWorking={sent?.status === "working"}
        disabled={!comment.trim() || !sent || sent.recipient === "gone" || !!sent.resentAs}
        onSend={async (confirm) => {
          await courier.reply(pickId, comment, confirm);
          if (tray.value.reply?.comment === comment) write("");
        }}
      />
    </>
  );
}

function reloadAndShow() {
  change({ outlined: true });
  setTimeout(() => location.reload(), 100); // An extension's shelf is written a moment later.
}

function Status({ of }: { of?: Pick<DraftView, "status" | "delivery_note"> }) {
  if (!of || of.status === "none") return <p>Pick something, draw, or leave a note.</p>;
  return (
    <>
      <p role="status">{statusSentence(of)}</p>
      {of.status === "done" && (
        <button type="button" onClick={reloadAndShow}>
          Reload and show
        </button>
      )}
    </>
  );
}

function SentDirectly({ courier, pickId }: { courier: Direct; pickId: string }) {
  const sent = usePoll(ASK_EVERY, () => courier.pick(pickId), [pickId]).value;
  return (
    <>
      <Status of={sent} />
      <Reply courier={courier} latest={pickId} />
    </>
  );
}

/** Through the relay, the way on is a link to crook's own page. */
function Relayed({ hasComments }: { hasComments: boolean }) {
  const { view, warning } = useStore(draftState);
  if (hasComments !== (view?.status === "draft")) {
    return hasComments ? !warning && <p>Saving…</p> : <Status />;
  }
  return (
    <>
      {!warning && <Status of={view} />}
      {view && view.status !== "none" && (
        <a class="primary" href={view.link} target="_blank" rel="noreferrer">
          {hasComments ? "Read and send in crook" : "Reply in crook"}
        </a>
      )}
    </>
  );
}

/** Shown with any tool, while something that was written is not safe with crook. */
export function SaveWarning() {
  const text = useStore(draftState).warning;
  const [dismissed, dismiss] = useState<string>();
  useEffect(() => dismiss(undefined), [text]);
  if (!text || text === dismissed) return null;
  return (
    <div class="unsaved" role="alert">
      <p>{text}</p>
      <button type="button" aria-label="Hide this warning" onClick={() => dismiss(text)}>
        ×
      </button>
    </div>
  );
}

/** The end of the tray: how to send it, or what became of the last one. */
export function Sending({ courier }: { courier: Courier }) {
  const { selections, pageNotes, pickId } = useStore(tray);
  const hasComments = selections.length + pageNotes.length > 0;
  if (courier.kind === "draft") return <Relayed hasComments={hasComments} />;
  if (hasComments) return <SendToAgent courier={courier} />;
  return pickId ? <SentDirectly courier={courier} pickId={pickId} /> : <Status />;
}
