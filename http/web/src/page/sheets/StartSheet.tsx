import { useState } from "preact/hooks";
import { get, post } from "../api";
import { Problem, useAction, useLoad } from "../ui/action";
import { closeSheet, Sheet, toast } from "../ui/Sheet";

const LAST_KIND = "crook.kind";
export const LAUNCH = { timeout: 120_000 };

export function StartSheet({ pane }: { pane: string }) {
  const offer = useLoad((signal) => get("agents/available", {}, signal), []);
  const kinds = offer.value?.agents.map((agent) => agent.kind);
  const [chosen, choose] = useState(localStorage.getItem(LAST_KIND));
  const kind = kinds?.find((name) => name === chosen) ?? kinds?.[0];
  const [prompt, setPrompt] = useState("");
  const [started, setStarted] = useState(false);

  const start = useAction(async () => {
    if (!kind) return;
    if (started) await post("prompt", { pane, text: prompt });
    else {
      localStorage.setItem(LAST_KIND, kind);
      const body = { kind, pane_id: pane, prompt };
      const { prompt_error } = await post("agent/start", body, LAUNCH);
      setStarted(true);
      if (prompt_error)
        throw new Error(`${kind} started, but has not had your prompt. ${prompt_error}`);
    }
    closeSheet();
    toast(`Started ${kind}`);
  });

  return (
    <Sheet title="Start an agent" sticky>
      {kinds?.length === 0 ? (
        <p>No agent is on crook's PATH. Install one, such as claude or codex, and try again.</p>
      ) : (
        <>
          <fieldset class="segments" aria-label="Agent" disabled={started}>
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
            {start.busy ? "Starting…" : started ? "Send the prompt" : `Start ${kind ?? ""}`}
          </button>
        </>
      )}
    </Sheet>
  );
}
