import { postOnce, useTopic } from "../api";
import { rows } from "../board";
import { usable } from "../Chips";
import { deskLink } from "../desk";
import { go, href } from "../route";
import { CommandsSheet, PromptsSheet } from "../running/lists";
import { OutputSheet } from "../running/OutputSheet";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useAction } from "../ui/action";
import { openSheet, Sheet, toast, useOwnSheet } from "../ui/Sheet";
import { ConfirmSheet } from "./ConfirmSheet";
import { ExplainSheet } from "./ExplainSheet";
import { NoteSheet } from "./NoteSheet";
import { RestartSheet, StopSheet } from "./StopSheet";
import { useTitles } from "./titles";

export function PaneMenu({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const title = useTitles()(id);
  const topic = useTopic();
  const servers = usable(useStore(rows)[id]).filter((chip) => chip.params.port);
  const own = useOwnSheet();
  const openShell = useAction(async () => {
    const where = { workspace_id: pane.workspace_id, cwd: pane.foreground_cwd };
    const { pane_id } = await postOnce("pane/new", where, { topic });
    if (own.isOpen()) go("terminal", pane_id);
    else toast("The new shell is open");
  });
  const closing = (
    <ConfirmSheet
      action="Close the pane"
      consequence="Everything that runs in it ends."
      pane={id}
      onConfirm={() => postOnce("pane/close", { pane_id: id }, { topic })}
    />
  );
  const toRun = Object.entries({
    ...(pane.agent
      ? { "Saved prompts": <PromptsSheet pane={id} /> }
      : { "Send this output to the agent": <OutputSheet pane={id} /> }),
    "Project commands": <CommandsSheet pane={id} />,
  });
  const finalSteps = Object.entries({
    ...(pane.agent && {
      "Restart the agent": <RestartSheet pane={pane} />,
      "Stop the agent": <StopSheet pane={pane} />,
    }),
    "Close the pane": closing,
  });
  return (
    <Sheet title={title || "Closed pane"}>
      <p class="muted">{pane.foreground_cwd}</p>
      <Problem text={openShell.error} />
      <nav class="menu">
        <a href={href("diff", id)}>Changes</a>
        {servers.map((chip) => (
          <button
            key={chip.label}
            type="button"
            onClick={() => openSheet(<NoteSheet chip={chip} />)}
          >
            {chip.params.url || deskLink(chip) ? "Comment on" : "About"} :{chip.params.port}
          </button>
        ))}
        {toRun.map(([label, sheet]) => (
          <button key={label} type="button" onClick={() => openSheet(sheet)}>
            {label}
          </button>
        ))}
        <button type="button" onClick={() => openSheet(<ExplainSheet pane={id} />)}>
          Why no chip?
        </button>
        <button type="button" disabled={openShell.busy} onClick={() => openShell.run()}>
          New shell here
        </button>
        {finalSteps.map(([label, sheet]) => (
          <button key={label} type="button" class="destructive" onClick={() => openSheet(sheet)}>
            {label}
          </button>
        ))}
      </nav>
    </Sheet>
  );
}
