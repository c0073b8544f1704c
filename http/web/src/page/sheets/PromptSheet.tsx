import { useState } from "preact/hooks";
import type { Chip, SourceVerdict } from "../../wire";
import { link, rows } from "../board";
import { sendPrompt } from "../prompts";
import { href } from "../route";
import { useStore } from "../store";
import { Problem, useAction, useLoad } from "../ui/action";
import { closeSheet, Sheet, toast } from "../ui/Sheet";
import { explain } from "./ExplainSheet";

/** Nothing reaches an agent by a tap alone: the text is shown, editable, and confirmed here. */
export function PromptSheet({ chip }: { chip: Chip }) {
  const pane = chip.params.pane ?? "";
  const [edited, setEdited] = useState<string | null>(null);
  const [doubt, setDoubt] = useState("");

  async function preflight(signal?: AbortSignal): Promise<SourceVerdict> {
    const source = (await explain(pane, signal)).find(({ kind }) => kind === chip.kind);
    return (
      source ?? {
        kind: chip.kind,
        fired: false,
        shown: false,
        reason: "This is no longer offered.",
      }
    );
  }

  const check = useLoad(preflight, [useStore(rows)[pane], useStore(link)]);
  const current = check.value?.suggestions?.[0] ?? chip;
  const text = edited ?? current.params.prompt ?? "";
  const obstacle = check.error ?? (check.value?.fired ? "" : check.value?.reason);

  const send = useAction(async () => {
    const source = await preflight();
    if (!source.fired) throw new Error(source.reason);
    setEdited(text);
    const known = await sendPrompt(pane, text);
    if (known) return setDoubt(known);
    closeSheet();
    toast("Sent to the agent");
  });

  return (
    <Sheet title={chip.label} sticky>
      <p class="muted">{current.detail}</p>
      <label>
        What the agent will be told
        <textarea rows={9} value={text} onInput={(event) => setEdited(event.currentTarget.value)} />
      </label>
      <Problem text={obstacle || send.error} />
      {doubt && (
        <>
          <p class="stale" role="alert">
            {doubt}
          </p>
          <a class="button primary" href={href("terminal", pane)}>
            Look in the terminal
          </a>
        </>
      )}
      <button
        type="button"
        class={doubt ? "button" : "button primary"}
        disabled={!check.value?.fired || send.busy || !text.trim()}
        onClick={() => send.run()}
      >
        {send.busy ? "Sending…" : doubt ? "Send again" : "Send"}
      </button>
    </Sheet>
  );
}
