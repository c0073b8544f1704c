import { useState } from "preact/hooks";
import { get, postOnce, useTopic } from "../api";
import { lookForWaitingPrompt } from "../pane/WaitingPrompt";
import { addPending, UNACKNOWLEDGED } from "../prompts";
import { go } from "../route";
import { Problem, useAction, useLoad } from "../ui/action";
import { closeSheet, Sheet, toast } from "../ui/Sheet";
import { Recipient } from "./Recipient";

const LAST_KIND = "crook.kind";
export const LAUNCH_TIMEOUT = 120_000;

export function StartSheet({ pane }: { pane: string }) {
  const offer = useLoad((signal) => get("agents/available", {}, signal), []);
  const kinds = offer.value?.agents.map((agent) => agent.kind);
  const [chosen, choose] = useState(localStorage.getItem(LAST_KIND));
  const kind = kinds?.find((name) => name === chosen) ?? kinds?.[0];
  const [prompt, setPrompt] = useState("");
  const options = { topic: useTopic(), timeout: LAUNCH_TIMEOUT };

  const start = useAction(async () => {
    if (!kind) return;
    localStorage.setItem(LAST_KIND, kind);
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
      {kinds?.length === 0 ? (
        <p>No agent is on crook's PATH. Install one, such as claude or codex, and try again.</p>
      ) : (
        <>
          <Recipient pane={pane} starting={kind} />
          <fieldset class="segments" aria-label="Agent" disabled={start.busy}>
            {kinds?.map((name) => (
              <label key={name}>
                <input
                  type="radio"
                  name="kind"
                  checked={name === kind}
                  onChange={() => choose(name)}
                />
                {name}
              </label>
            ))}
          </fieldset>
          <label>
            First prompt (optional)
            <textarea
              rows={4}
              value={prompt}
              onInput={(event) => setPrompt(event.currentTarget.value)}
            />
          </label>
          <Problem text={offer.error ?? start.error} />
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
