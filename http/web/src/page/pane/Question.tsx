import { useState } from "preact/hooks";
import type { Choice } from "../../wire";
import { get, post } from "../api";
import { href } from "../route";
import type { Pane } from "../types";
import { Problem, useAction, usePoll } from "../ui/action";

// Herdr sends no event when one question follows another with no pause between.
const LOOK_AGAIN = 2000;

/** The question that a blocked agent is asking, with its options as buttons. */
export function Question({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const [looks, setLooks] = useState(0);
  const [answered, setAnswered] = useState("");
  const { value: state } = usePoll(
    LOOK_AGAIN,
    (signal) => get("agent-state", { pane: id }, signal),
    [id, pane.state_change_seq, looks],
  );

  const shown = { seq: state?.state_change_seq ?? 0, fingerprint: state?.blocked?.fingerprint };
  const answer = useAction(async ({ key, index, selected }: Choice) => {
    const option = key ?? (selected && !index ? "" : String(index));
    const { reason } = await post("approve", { agent: id, ...shown, option });
    setLooks((count) => count + 1);
    if (reason) throw new Error(`Nothing was pressed: ${reason}.`);
    setAnswered(JSON.stringify(shown));
  });

  if (!state?.blocked) return null;
  const { question, options } = state.blocked;
  return (
    <section class="question" aria-label="The agent's question">
      {state.detail && <pre>{state.detail}</pre>}
      {question && <p>{question}</p>}
      <div class="options">
        {options.map((option) => (
          <button
            key={option.label}
            type="button"
            class={option.selected ? "button primary" : "button"}
            disabled={answer.busy || answered === JSON.stringify(shown)}
            onClick={() => answer.run(option)}
          >
            {option.label}
          </button>
        ))}
        {!options.length && (
          <a class="button" href={href("terminal", id)}>
            Answer in the terminal
          </a>
        )}
      </div>
      <Problem text={answer.error} />
    </section>
  );
}
