import { useState } from "preact/hooks";
import type { Chip } from "../../wire";
import { ApiError, postOnce, useTopic } from "../api";
import { go } from "../route";
import { Settled } from "../sheets/Settled";
import { Problem, useAction } from "../ui/action";
import { rowsFor } from "../ui/rows";
import { closeSheet, openSheet, Sheet } from "../ui/Sheet";
import { Visible } from "../ui/Visible";
import { OutputSheet } from "./OutputSheet";

interface Props {
  title: string;
  pane: string;
  command: string;
  directory: string;
  /** The terminal whose shell is to run it. With none, a new shell does. */
  terminal?: string;
  /** What the command does, in the project's words. */
  detail?: string;
  /** The pane shows what this command printed last time. */
  hasOutput?: boolean;
}

/** No command runs by a tap alone: it is shown, editable, and confirmed here. */
export function RunSheet({ title, pane, directory, terminal, detail, hasOutput, ...first }: Props) {
  const [command, setCommand] = useState(first.command);
  const [wasRefused, setRefused] = useState(false);
  const topic = useTopic();

  const run = useAction(async (inNewShell: boolean) => {
    const body = { pane, command, directory, terminal_id: terminal, new_shell: inNewShell };
    try {
      const { pane_id } = await postOnce("pane/run", body, { topic });
      closeSheet();
      go("terminal", pane_id);
    } catch (error) {
      if (!inNewShell) setRefused(error instanceof ApiError && error.status === 409);
      throw error;
    }
  });
  const isOff = run.busy || !command.trim();

  return (
    <Sheet title={title} sticky>
      <p class="muted run-place">
        {terminal ? "In this pane's shell" : "This pane is in use, so it runs in a new shell"}, in{" "}
        <b>
          <Visible text={directory} />
        </b>
      </p>
      <label>
        Command
        <textarea
          class="run-command"
          rows={rowsFor(command, 2)}
          value={command}
          autocapitalize="off"
          autocomplete="off"
          autocorrect="off"
          spellcheck={false}
          onInput={(event) => setCommand(event.currentTarget.value)}
        />
      </label>
      {detail && command === first.command && <p class="muted run-detail">{detail}</p>}
      <Problem text={run.error} />
      <Settled shown={String(wasRefused)}>
        <button
          type="button"
          class="button primary"
          disabled={isOff}
          onClick={() => run.run(!terminal)}
        >
          {run.busy ? "Running…" : terminal ? "Run" : "Run in a new shell"}
        </button>
        {wasRefused && (
          <button type="button" class="button" disabled={isOff} onClick={() => run.run(true)}>
            Run in a new shell
          </button>
        )}
        {hasOutput && (
          <button
            type="button"
            class="button"
            disabled={run.busy}
            onClick={() => openSheet(<OutputSheet pane={pane} />)}
          >
            Send this output to the agent…
          </button>
        )}
      </Settled>
    </Sheet>
  );
}

/** The sheet of a `run_command` chip. */
export function RunAgainSheet({ chip: { label, params } }: { chip: Chip }) {
  const { pane = "", command = "", directory = "", terminal_id } = params;
  return (
    <RunSheet title={label} terminal={terminal_id} hasOutput {...{ pane, command, directory }} />
  );
}
