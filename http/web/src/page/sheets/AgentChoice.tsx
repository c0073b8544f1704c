import { useLayoutEffect, useState } from "preact/hooks";
import type { ReviewTarget } from "../../wire";
import { useTitles } from "./titles";

/**
 * One of these agents, and the control that picks it. The first is chosen once, and stays chosen:
 * if it leaves, the person must pick another, so that nothing goes to an agent they did not see.
 */
export function useAgentChoice(agents: ReviewTarget[]) {
  const [picked, pick] = useState<string>();
  const titleOf = useTitles();
  const chosen = picked ?? agents[0]?.paneId;
  useLayoutEffect(() => pick(chosen), [chosen]);
  const agent = agents.find(({ paneId }) => paneId === chosen);
  const choice = agents.some((other) => other !== agent) && (
    <label>
      Send to
      <select value={agent?.paneId ?? ""} onChange={(event) => pick(event.currentTarget.value)}>
        {!agent && <option value="">That agent has left. Choose another</option>}
        {agents.map(({ paneId, agent: kind, status }) => (
          <option key={paneId} value={paneId}>
            {titleOf(paneId)} ({kind}, {status})
          </option>
        ))}
      </select>
    </label>
  );
  return { agent, choice };
}
