// Ending an agent, for good or to start it again.
import { useState } from "preact/hooks";
import { ApiError, postOnce, useTopic } from "../api";
import type { Pane } from "../types";
import { Problem, useAction } from "../ui/action";
import { Sheet, toast, useOwnSheet } from "../ui/Sheet";
import { Recipient } from "./Recipient";
import { LAUNCH_TIMEOUT } from "./StartSheet";

const CONFLICT = 409;
const RESUMABLE = ["claude", "codex"];

interface Way {
  label: string;
  isSafest?: boolean;
  take(discardDraft: boolean): Promise<unknown>;
}

function EndingSheet(props: { pane: string; title: string; consequence: string; ways: Way[] }) {
  const [taken, setTaken] = useState("");
  const [mayHaveDraft, setMayHaveDraft] = useState(false);
  const [discard, setDiscard] = useState(false);
  const own = useOwnSheet();
  const end = useAction(async (way: Way) => {
    setTaken(way.label);
    try {
      await way.take(discard);
    } catch (error) {
      if (error instanceof ApiError && error.status === CONFLICT) setMayHaveDraft(true);
      throw error;
    }
    own.close();
  });
  return (
    <Sheet title={props.title}>
      <Recipient pane={props.pane} />
      <p>{props.consequence}</p>
      <Problem text={end.error} />
      {mayHaveDraft && (
        <label class="choice">
          <input type="checkbox" checked={discard} onChange={() => setDiscard(!discard)} />
          Discard anything that is typed in its input box
        </label>
      )}
      {props.ways.map((way) => (
        <button
          key={way.label}
          type="button"
          class={way.isSafest ? "button primary" : "button danger"}
          disabled={end.busy}
          onClick={() => end.run(way)}
        >
          {end.busy && taken === way.label ? "Working…" : way.label}
        </button>
      ))}
      <button type="button" class="button" onClick={own.close}>
        Cancel
      </button>
    </Sheet>
  );
}

export function StopSheet({ pane: { pane_id } }: { pane: Pane }) {
  const options = { topic: useTopic(), timeout: LAUNCH_TIMEOUT };
  const take = (discard_draft: boolean) =>
    postOnce("agent/stop", { pane_id, discard_draft }, options);
  return (
    <EndingSheet
      pane={pane_id}
      title="Stop the agent?"
      consequence="Whatever it is doing is interrupted."
      ways={[{ label: "Stop the agent", take }]}
    />
  );
}

export function RestartSheet({ pane: { pane_id, agent = "" } }: { pane: Pane }) {
  const options = { topic: useTopic(), timeout: LAUNCH_TIMEOUT };
  const restart = (resume: boolean) => async (discard_draft: boolean) => {
    const reply = await postOnce("agent/restart", { pane_id, resume, discard_draft }, options);
    toast(`Restarted ${reply.history_kept ? "with its conversation" : "afresh"}`);
  };
  const resumed = { label: "Resume this conversation", isSafest: true, take: restart(true) };
  const fresh = { label: "Start afresh", take: restart(false) };
  return (
    <EndingSheet
      pane={pane_id}
      title="Restart the agent?"
      consequence="Whatever it is doing is interrupted. It starts again with the same flags."
      ways={RESUMABLE.includes(agent) ? [resumed, fresh] : [fresh]}
    />
  );
}
