// Asking the work tree's agent to resolve a conflict.
import { useLayoutEffect } from "preact/hooks";
import type { Diff } from "../../wire";
import { get } from "../api";
import { useAgentChoice } from "../sheets/AgentChoice";
import { type Offer, PromptForm } from "../sheets/PromptForm";
import { usePlace } from "../sheets/Recipient";
import { Store, useStore } from "../store";
import { openSheet, Sheet } from "../ui/Sheet";
import { useAgentsIn } from "./agents";
import { resolvePrompt } from "./resolvePrompt";

const OVER = "No file is in conflict any more.";

/** The diff whose conflict is on the screen. The sheet outlasts the banner that opened it. */
const conflicted = new Store<Diff | undefined>(undefined);

function offerFor(diff: Diff): Offer | undefined {
  const { root, branch, paused_branch, operation, head } = diff.git;
  const prompt = resolvePrompt(diff);
  if (!prompt) return undefined;
  return { prompt, root, branch: branch || paused_branch, conflict: `${operation} ${head}` };
}

function ResolveSheet({ pane, root, first }: { pane: string; root: string; first: Offer }) {
  const diff = useStore(conflicted);
  const now = diff?.git.root === root ? offerFor(diff) : undefined;
  const { agents, problem } = useAgentsIn(root, pane);
  const { agent, choice } = useAgentChoice(agents);
  const place = usePlace(pane).value;
  const moved = `This pane is no longer in ${root}.`;

  async function preflight() {
    if ((await get("prompt/place", { pane })).root !== root) throw new Error(moved);
  }

  return (
    <Sheet title="Resolve the conflict" sticky>
      <PromptForm
        subject={["resolve"]}
        pane={agent?.paneId}
        first={first}
        now={now}
        obstacle={place?.directory && place.root !== root ? moved : now ? problem : OVER}
        preflight={preflight}
      >
        {choice}
      </PromptForm>
    </Sheet>
  );
}

/** Goes in the banner of a conflict. */
export function ResolveButton({ pane, diff }: { pane: string; diff: Diff }) {
  useLayoutEffect(() => {
    conflicted.value = diff;
    return () => {
      conflicted.value = undefined;
    };
  }, [diff]);
  const offer = offerFor(diff);
  return offer ? (
    <button
      type="button"
      class="button resolve"
      onClick={() => openSheet(<ResolveSheet pane={pane} root={diff.git.root} first={offer} />)}
    >
      Ask the agent to resolve…
    </button>
  ) : null;
}
