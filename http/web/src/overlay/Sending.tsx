import { useEffect, useState } from "preact/hooks";
import { useStore } from "../page/store";
import { Problem, useAction, usePoll } from "../page/ui/action";
import { statusSentence } from "../review";
import { type Courier, change, markSent, type Progress, reviewInTray, tray } from "./tray";

const ASK_EVERY = 1500;

type Direct = Extract<Courier, { kind: "direct" }>;

function SendButton(props: {
  label: string;
  isWorking: boolean;
  disabled: boolean;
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
      <button
        type="button"
        class="primary"
        disabled={props.disabled || send.busy}
        onClick={(event) => event.isTrusted && send.run()}
      >
        {warned ? "Send when it is free" : props.label}
      </button>
    </>
  );
}

function SendToAgent({ courier }: { courier: Direct }) {
  const targets = usePoll(ASK_EVERY, courier.targets, []);
  const candidates = targets.value?.candidates ?? [];
  const [chosen, choose] = useState("");
  const target = candidates.find(({ paneId }) => paneId === chosen) ?? candidates[0];
  return (
    <>
      <Problem text={targets.error ?? targets.value?.message} />
      {target && (
        <select
          aria-label="Agent"
          value={target.paneId}
          onChange={(event) => choose(event.currentTarget.value)}
        >
          {candidates.map(({ paneId, label, status }) => (
            <option key={paneId} value={paneId}>
              {label} ({status})
            </option>
          ))}
        </select>
      )}
      {target?.repo && (
        <p>
          To {target.agent} in {target.repo}, on {target.branch || "no branch"}
        </p>
      )}
      <SendButton
        label="Send"
        isWorking={target?.status === "working"}
        disabled={!target}
        onSend={async (confirm) => {
          const paneId = target?.paneId ?? "";
          choose(paneId); // The list may change its order before a retry.
          markSent((await courier.send(reviewInTray(), paneId, confirm)).pickId);
        }}
      />
    </>
  );
}

function Reply({ courier, pickId, status }: { courier: Direct; pickId: string; status: string }) {
  const [comment, setComment] = useState("");
  return (
    <>
      <textarea
        aria-label="Reply"
        placeholder="Reply"
        rows={2}
        value={comment}
        onInput={(event) => setComment(event.currentTarget.value)}
      />
      <SendButton
        label="Send reply"
        isWorking={status === "working"}
        disabled={!comment.trim()}
        onSend={(confirm) => courier.reply(pickId, comment, confirm).then(() => setComment(""))}
      />
    </>
  );
}

function reloadAndShow() {
  change({ outlined: true });
  setTimeout(() => location.reload(), 100); // An extension saves its tray a moment later.
}

/** The end of the tray: how to send it, or what became of the last one. */
export function Sending({ courier }: { courier: Courier }) {
  const { selections, pageNotes, pickId, saved, reviewed } = useStore(tray);
  const isFollowed = Boolean(saved || reviewed);
  const progress = usePoll(
    ASK_EVERY,
    async (): Promise<Progress | undefined> => (isFollowed ? courier.progress(pickId) : undefined),
    [saved, pickId],
  ).value;
  useEffect(() => {
    if (saved && progress && progress.status !== "draft") {
      if (progress.status === "none") change({ saved: false });
      else markSent();
    }
  }, [progress]);
  const save = useAction(async () => {
    if (courier.kind === "draft") await courier.save(reviewInTray());
    change({ saved: true });
  });

  if (selections.length + pageNotes.length && !saved) {
    return courier.kind === "direct" ? (
      <SendToAgent courier={courier} />
    ) : (
      <>
        <Problem text={save.error} />
        <button type="button" class="primary" disabled={save.busy} onClick={() => save.run()}>
          Save draft
        </button>
      </>
    );
  }
  if (!progress || progress.status === "none") return <p>Pick something, draw, or leave a note.</p>;
  return (
    <>
      <p role="status">{statusSentence(progress)}</p>
      {progress.status === "done" && (
        <button type="button" onClick={reloadAndShow}>
          Reload and show
        </button>
      )}
      {progress.link && (
        <a class="primary" href={progress.link} target="_blank" rel="noreferrer">
          {progress.status === "draft" ? "Read and send in crook" : "Reply in crook"}
        </a>
      )}
      {courier.kind === "direct" && pickId && (
        <Reply courier={courier} pickId={pickId} status={progress.status} />
      )}
    </>
  );
}
