import { useEffect, useState } from "preact/hooks";
import type { UnsentPrompt } from "../../wire";
import { get, postOnce, useTopic } from "../api";
import { link } from "../board";
import { addToDraft } from "../chat/drafts";
import { hasChat } from "../home/describe";
import { Store, useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useAction } from "../ui/action";
import { Notice } from "../ui/Notice";
import { toast } from "../ui/Sheet";

// No event says that a waiting prompt has gone or failed.
const LOOK_AGAIN = 1500;

const looks = new Store(0);

export function lookForWaitingPrompt() {
  looks.value += 1;
}

function useUnsent(pane: Pane): UnsentPrompt | null {
  const [prompt, setPrompt] = useState<UnsentPrompt | null>(null);
  useEffect(() => {
    const attempt = new AbortController();
    let timer = 0;
    function settle(now: UnsentPrompt | null) {
      if (attempt.signal.aborted) return;
      setPrompt(now);
      if (now?.state === "waiting") timer = setTimeout(lookForWaitingPrompt, LOOK_AGAIN);
    }
    get("prompt/waiting", { pane: pane.pane_id }, attempt.signal).then(
      (reply) => settle(reply.prompt),
      () => settle(prompt),
    );
    return () => {
      attempt.abort();
      clearTimeout(timer);
    };
  }, [pane.pane_id, pane.state_change_seq, useStore(link), useStore(looks)]);
  return prompt;
}

/** The first prompt of an agent that could not take it at once. */
export function WaitingPrompt({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const prompt = useUnsent(pane);
  const topic = useTopic();
  const withdraw = useAction(async (keep?: string) => {
    const { withdrawn } = await postOnce("prompt/withdraw", { pane: id }, { topic });
    if (!withdrawn && prompt?.state === "waiting") toast("Too late: it is no longer waiting");
    else if (keep) addToDraft(id, keep);
    lookForWaitingPrompt();
  });
  if (!prompt) return null;

  const hasFailed = prompt.state === "failed";
  const says = hasFailed ? "Your first prompt did not get through." : "Your first prompt waits.";
  return (
    <Notice says={`${says} ${prompt.detail}`} text={prompt.text} isProblem={hasFailed}>
      <Problem text={withdraw.error} />
      {hasChat(pane) && (
        <button type="button" disabled={withdraw.busy} onClick={() => withdraw.run(prompt.text)}>
          {hasFailed ? "Put in the message box" : "Take it back"}
        </button>
      )}
      <button type="button" disabled={withdraw.busy} onClick={() => withdraw.run()}>
        Discard
      </button>
    </Notice>
  );
}
