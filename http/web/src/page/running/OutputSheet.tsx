import { useRef } from "preact/hooks";
import type { PaneOutput } from "../../wire";
import { get } from "../api";
import { snapshot } from "../board";
import { useAgentChoice } from "../sheets/AgentChoice";
import { PromptForm } from "../sheets/PromptForm";
import { usePaneSubject } from "../sheets/typed";
import { useStore } from "../store";
import { Problem, usePoll } from "../ui/action";
import { Sheet } from "../ui/Sheet";

const LOOK_AGAIN = 3000;

function obstacleTo(first: PaneOutput, now: PaneOutput): string {
  if (now.tree !== first.tree) return `This pane is no longer in ${first.tree}.`;
  return now.agents.length ? "" : `No agent works in ${first.tree}. Start one there first.`;
}

/** The end of a shell's output, as it was when the sheet opened, for an agent of its work tree. */
export function OutputSheet({ pane }: { pane: string }) {
  const { terminal } = usePaneSubject(pane);
  const load = (signal: AbortSignal) => get("pane/output", { pane }, signal);
  const { value: now, error } = usePoll(LOOK_AGAIN, load, [pane, useStore(snapshot)]);
  const kept = useRef<PaneOutput | undefined>(undefined);
  if (now?.prompt) kept.current ??= now;
  const first = kept.current;
  const { agent, choice } = useAgentChoice(now?.tree === first?.tree ? (now?.agents ?? []) : []);
  const offer = first && { prompt: first.prompt, root: first.root };
  return (
    <Sheet title="Send this output" sticky>
      {first && offer ? (
        <div class="run-output">
          <PromptForm
            subject={["output", terminal]}
            pane={agent?.paneId}
            first={offer}
            now={offer}
            obstacle={now ? obstacleTo(first, now) : error}
          >
            {choice}
          </PromptForm>
        </div>
      ) : (
        <>
          <Problem text={error} />
          {!error && <p class="muted">{now ? "This terminal shows nothing." : "Reading…"}</p>}
        </>
      )}
    </Sheet>
  );
}
