import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { branchWarning } from "../../review";
import type { ReviewTarget } from "../../wire";
import { replace } from "../route";
import { useAgentChoice } from "../sheets/AgentChoice";
import { Recipient } from "../sheets/Recipient";
import { Settled } from "../sheets/Settled";
import { Problem, useAction } from "../ui/action";
import { toast, useIsStillHere } from "../ui/Sheet";

interface Props {
  label?: string;
  agents: ReviewTarget[];
  /** Why there are no agents. */
  problem?: string;
  /** Changes when something other than this screen changes what would be sent. */
  contents?: string;
  isEmpty: boolean;
  /** The branch that it was begun on. */
  branch?: string;
  /** What the person must do first. It takes the place of the button. */
  first?: ComponentChildren;
  /** Gives the id of the review. */
  send(pane: string, confirm: boolean): Promise<string>;
}

/** The end of a review of a page or a diff: who gets it, and the button that sends it. */
export function SendTo({
  label = "Send review",
  agents,
  problem,
  contents = "",
  isEmpty,
  branch,
  first,
  send,
}: Props) {
  const { agent, choice } = useAgentChoice(agents);
  const [warned, setWarned] = useState(false);
  const isStillHere = useIsStillHere();
  const isWorking = agent?.status === "working";
  const switched = branchWarning(branch, agent);

  const sending = useAction(async () => {
    if (!agent) return;
    // If the last try did arrive, it is this very review that the agent works on.
    if (isWorking && !warned && !sending.isInDoubt) return setWarned(true);
    const review = await send(agent.paneId, warned);
    if (isStillHere()) replace("sent", review);
    else toast("The review was sent");
  });

  return (
    <>
      {choice}
      {agent && <Recipient pane={agent.paneId} />}
      {switched && <p class="stale">{switched}</p>}
      <Problem text={problem ?? sending.error} />
      {warned && isWorking && (
        <p class="stale">This agent is working. The review will wait until its turn ends.</p>
      )}
      <Settled shown={`${contents} ${switched}`}>
        {first || (
          <button
            type="button"
            class="button primary"
            disabled={!agent || sending.busy || isEmpty}
            onClick={() => sending.run()}
          >
            {warned && isWorking ? "Send when it is free" : label}
          </button>
        )}
      </Settled>
    </>
  );
}
