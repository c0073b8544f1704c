import { useState } from "preact/hooks";
import type { Chip, ShellPrompt } from "../../wire";
import { ApiError, get, postOnce } from "../api";
import { go } from "../route";
import { Kept } from "../sheets/Kept";
import { Settled } from "../sheets/Settled";
import { usePaneSubject, useTyped } from "../sheets/typed";
import { Problem, useAction, usePoll } from "../ui/action";
import { rowsFor } from "../ui/rows";
import { openSheet, Sheet, toast, useOwnSheet } from "../ui/Sheet";
import { Visible } from "../ui/Visible";
import { OutputSheet } from "./OutputSheet";

const LOOK_AGAIN = 2000;
const WAYS = {
  here: "Run",
  interrupt: "Press Ctrl-C, then run",
  newShell: "Run in a new shell",
};
type Way = keyof typeof WAYS;

/** The ways that would work now, the best first. A refusal may be for what no look can show. */
function waysFor(prompt: ShellPrompt | undefined, wasRefused: boolean): Way[] {
  if (prompt?.obstacle) return prompt.can_interrupt ? ["interrupt", "newShell"] : ["newShell"];
  return wasRefused ? ["here", "interrupt", "newShell"] : ["here"];
}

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
  const own = useOwnSheet();
  const subject = ["run", usePaneSubject(pane).terminal, directory, first.command];
  const field = useTyped(subject, first.command);
  const command = field.text;
  const [wasRefused, setRefused] = useState(false);

  const look = async (signal: AbortSignal) =>
    terminal ? get("pane/prompt", { pane, directory, terminal_id: terminal }, signal) : undefined;
  const { value: prompt } = usePoll(LOOK_AGAIN, look, [wasRefused]);
  const [tried, setTried] = useState<Way>("here");

  const run = useAction(async (way: Way) => {
    const how = { interrupt: way === "interrupt", new_shell: way === "newShell" };
    const body = { pane, command, directory, terminal_id: terminal, ...how };
    setTried(way);
    try {
      const { pane_id } = await field.send(() => postOnce("pane/run", body, { topic: field.id }));
      if (own.isOpen()) go("terminal", pane_id);
      else toast("The command has started");
      own.close();
    } catch (error) {
      if (error instanceof ApiError && error.status === 409) setRefused(true);
      throw error;
    }
  });
  // A run that is under way, or whose reply was lost, may itself be what the look has found.
  const isPending = run.busy || run.isInDoubt;
  const ways: Way[] = isPending ? [tried] : terminal ? waysFor(prompt, wasRefused) : ["newShell"];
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
          onInput={(event) => field.write(event.currentTarget.value)}
        />
      </label>
      <Kept field={field} busy={run.busy} />
      {detail && command === first.command && <p class="muted run-detail">{detail}</p>}
      <p class="footnote">
        In bash, crook first types an x and erases it, to see that the shell takes text.
      </p>
      <Problem text={run.error} />
      {!run.error && !isPending && prompt?.obstacle && <p role="status">{prompt.obstacle}</p>}
      <Settled shown={ways.join()}>
        {ways.map((way, at) => (
          <button
            key={way}
            type="button"
            class={at ? "button" : "button primary"}
            disabled={isOff}
            onClick={() => run.run(way)}
          >
            {run.busy ? "Running…" : WAYS[way]}
          </button>
        ))}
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
