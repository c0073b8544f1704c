import { useState } from "preact/hooks";
import { postOnce, useTopic } from "../api";
import { lookForWaitingPrompt } from "../pane/WaitingPrompt";
import { addPending, UNACKNOWLEDGED } from "../prompts";
import { go } from "../route";
import { Problem, useAction } from "../ui/action";
import { closeSheet, Sheet, toast } from "../ui/Sheet";
import { KindChoice, NO_AGENTS, rememberKind, useKind } from "./KindChoice";
import { Recipient } from "./Recipient";

export const LAUNCH_TIMEOUT = 120_000;

export function StartSheet({ pane }: { pane: string }) {
  const agent = useKind();
  const { kind } = agent;
  const [prompt, setPrompt] = useState("");
  const options = { topic: useTopic(), timeout: LAUNCH_TIMEOUT };

  const start = useAction(async () => {
    if (!kind) return;
    rememberKind(kind);
    const reply = await postOnce("agent/start", { kind, pane_id: pane, prompt }, options);
    const isInDoubt = reply.prompt_sent && !reply.prompt_acknowledged;
    closeSheet();
    toast(isInDoubt ? `Started ${kind}. ${UNACKNOWLEDGED}` : `Started ${kind}`);
    if (isInDoubt) addPending({ pane, text: prompt, doubt: UNACKNOWLEDGED });
    if (reply.prompt_error) {
      lookForWaitingPrompt();
      go("pane", reply.pane_id);
    }
  });

  return (
    <Sheet title="Start an agent" sticky>
      {agent.kinds?.length === 0 ? (
        <p>{NO_AGENTS}</p>
      ) : (
        <>
          <Recipient pane={pane} starting={kind} />
          <KindChoice agent={agent} disabled={start.busy} />
          <label>
            First prompt (optional)
            <textarea
              rows={4}
              value={prompt}
              onInput={(event) => setPrompt(event.currentTarget.value)}
            />
          </label>
          <Problem text={agent.error ?? start.error} />
          <button
            type="button"
            class="button primary"
            disabled={!kind || start.busy}
            onClick={() => start.run()}
          >
            {start.busy ? "Starting…" : `Start ${kind ?? ""}`}
          </button>
        </>
      )}
    </Sheet>
  );
}
