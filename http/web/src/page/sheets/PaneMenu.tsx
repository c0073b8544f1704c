import { post } from "../api";
import { rows } from "../board";
import { usable } from "../Chips";
import { paneTitle } from "../home/describe";
import { go, href } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useAction } from "../ui/action";
import { openSheet, Sheet } from "../ui/Sheet";
import { ConfirmSheet } from "./ConfirmSheet";
import { ExplainSheet } from "./ExplainSheet";
import { NoteSheet } from "./NoteSheet";
import { LAUNCH } from "./StartSheet";

const FINAL_STEPS = [
  {
    action: "Restart the agent",
    path: "agent/restart",
    consequence: "It starts afresh, without this conversation.",
  },
  {
    action: "Stop the agent",
    path: "agent/stop",
    consequence: "Whatever it is doing is interrupted.",
  },
  { action: "Close the pane", path: "pane/close", consequence: "Everything that runs in it ends." },
] as const;

export function PaneMenu({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const servers = usable(useStore(rows)[id]).filter((chip) => chip.params.port);
  const openShell = useAction(async () => {
    const where = { workspace_id: pane.workspace_id, cwd: pane.foreground_cwd ?? pane.cwd };
    go("terminal", (await post("pane/new", where)).pane_id);
  });
  return (
    <Sheet title={paneTitle(pane)}>
      <p class="muted">
        {id} · {pane.foreground_cwd ?? pane.cwd}
      </p>
      <Problem text={openShell.error} />
      <nav class="menu">
        <a href={href("diff", id)}>Changes</a>
        {servers.map((chip) => (
          <button
            key={chip.label}
            type="button"
            onClick={() => openSheet(<NoteSheet chip={chip} />)}
          >
            {chip.params.url ? "Comment on" : "About"} :{chip.params.port}
          </button>
        ))}
        <button type="button" onClick={() => openSheet(<ExplainSheet pane={id} />)}>
          Why no chip?
        </button>
        <button type="button" disabled={openShell.busy} onClick={() => openShell.run()}>
          New shell here
        </button>
        {FINAL_STEPS.filter(({ path }) => pane.agent || path === "pane/close").map(
          ({ path, ...words }) => (
            <button
              key={path}
              type="button"
              class="destructive"
              onClick={() =>
                openSheet(
                  <ConfirmSheet {...words} onConfirm={() => post(path, { pane_id: id }, LAUNCH)} />,
                )
              }
            >
              {words.action}
            </button>
          ),
        )}
      </nav>
    </Sheet>
  );
}
