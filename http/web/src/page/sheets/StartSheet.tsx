import { postOnce } from "../api";
import { lookForWaitingPrompt } from "../pane/WaitingPrompt";
import { addPending, UNACKNOWLEDGED } from "../prompts";
import { go } from "../route";
import { Problem, useAction } from "../ui/action";
import { Sheet, toast, useOwnSheet } from "../ui/Sheet";
import { Kept } from "./Kept";
import { KindChoice, NO_AGENTS, rememberKind, useKind } from "./KindChoice";
import { Recipient } from "./Recipient";
import { usePaneSubject, useTyped } from "./typed";

export const LAUNCH_TIMEOUT = 120_000;

export function StartSheet({ pane }: { pane: string }) {
  const agent = useKind();
  const { kind } = agent;
  const own = useOwnSheet();
  const { terminal, folder } = usePaneSubject(pane);
  const field = useTyped(["start", terminal, folder]);
  const prompt = field.text;
  const options = { topic: field.id, timeout: LAUNCH_TIMEOUT };

  const start = useAction(async () => {
    if (!kind) return;
    rememberKind(kind);
    const body = { kind, pane_id: pane, prompt };
    const reply = await field.send(() => postOnce("agent/start", body, options));
    const isInDoubt = reply.prompt_sent && !reply.prompt_acknowledged;
    toast(isInDoubt ? `Started ${kind}. ${UNACKNOWLEDGED}` : `Started ${kind}`);
    if (isInDoubt) addPending({ pane, text: prompt, doubt: UNACKNOWLEDGED });
    if (reply.prompt_error) {
      lookForWaitingPrompt();
      if (own.isOpen()) go("pane", reply.pane_id);
      else toast(`Started ${kind}, but it has not got your prompt yet. Open it to see why.`);
    }
    own.close();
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
              onInput={(event) => field.write(event.currentTarget.value)}
            />
          </label>
          <Kept field={field} busy={start.busy} />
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
