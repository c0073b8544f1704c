import { findPane, info, link, rows, sessions, snapshot } from "../board";
import { MachineMenu } from "../sheets/MachineMenu";
import { useStore } from "../store";
import { NewTaskSheet } from "../tasks/NewTaskSheet";
import { TaskList } from "../tasks/TaskList";
import type { Pane } from "../types";
import { Bar, Empty } from "../ui/Bar";
import { LinkStatus } from "../ui/Connection";
import { IconButton } from "../ui/Icon";
import { openSheet } from "../ui/Sheet";
import { urgency } from "./describe";
import { PaneCard } from "./PaneCard";

function Workspaces() {
  const layout = useStore(snapshot);
  const chips = useStore(rows);
  const states = Object.entries(useStore(sessions));
  const down = states.filter(([, state]) => state === "down").map(([name]) => name);
  if (!layout) return <Empty title="Loading your panes…" />;
  if (states.length && down.length === states.length) {
    return (
      <Empty title="Herdr is not running">
        Start it on your computer, and its panes will appear here.
      </Empty>
    );
  }

  const rank = (pane?: Pane) => (pane ? urgency(pane, chips[pane.pane_id]) : 0);
  const groups = layout.workspaces
    .map((workspace) => ({
      ...workspace,
      panes: layout.panes
        .filter((pane) => pane.workspace_id === workspace.workspace_id)
        .map((pane) => findPane(layout, pane.pane_id) ?? pane)
        .sort((a, b) => rank(a) - rank(b)),
    }))
    .sort((a, b) => rank(a.panes[0]) - rank(b.panes[0]));
  return (
    <>
      {!groups.length && (
        <Empty title="No panes yet">Start a new task, or open a workspace in Herdr.</Empty>
      )}
      {groups.map((group) => (
        <section key={group.workspace_id} class="group">
          <h2>
            {group.label}
            {group.session !== "default" && <small> in {group.session}</small>}
          </h2>
          <ul class="card">
            {group.panes.map((pane) => (
              <PaneCard key={pane.pane_id} pane={pane} />
            ))}
          </ul>
        </section>
      ))}
      {down.length > 0 && <p class="footnote">Sessions that are not running: {down.join(", ")}</p>}
    </>
  );
}

export function Home() {
  const state = useStore(link);
  return (
    <>
      <Bar title={useStore(info)?.server_name ?? "crook"} subtitle={<LinkStatus />}>
        <button type="button" class="new-task" onClick={() => openSheet(<NewTaskSheet />)}>
          New task
        </button>
        <IconButton name="menu" label="Menu" onClick={() => openSheet(<MachineMenu />)} />
      </Bar>
      <main class="content" data-link={state}>
        <TaskList />
        <Workspaces />
      </main>
    </>
  );
}
