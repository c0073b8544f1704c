import { useEffect } from "preact/hooks";
import { findPane, rows, snapshot, summaries } from "../board";
import { Chips, LINE, usable } from "../Chips";
import { hasChat, paneTitle, STATUS_WORDS } from "../home/describe";
import { useMembers } from "../home/members";
import { Whereabouts } from "../home/Whereabouts";
import { serversBeside } from "../home/work";
import { lastSeen } from "../lastSeen";
import { cameFrom, href, replace } from "../route";
import { PaneMenu } from "../sheets/PaneMenu";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Problem, useLoad } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { ReloadButton } from "../ui/Connection";
import { IconButton } from "../ui/Icon";
import { openSheet } from "../ui/Sheet";
import { useIsWide } from "../ui/screen";
import { Interrupt } from "./Interrupt";

const MOST_CHIPS = 3;

// These two bring large libraries, so they load when they are first opened.
const VIEWS = {
  chat: () => import("../chat/Chat").then((module) => ({ View: module.Chat })),
  terminal: () => import("../terminal/Terminal").then((module) => ({ View: module.Terminal })),
};

function Lazy({ name, pane }: { name: keyof typeof VIEWS; pane: Pane }) {
  const { value, error } = useLoad(VIEWS[name], []);
  if (error) {
    return (
      <div class="content">
        <Problem text={error} />
        <ReloadButton />
      </div>
    );
  }
  return value ? <value.View pane={pane} /> : null;
}

/** An agent's server mostly runs in a shell beside it, and its result is seen there. */
function ChipRow({ pane: { pane_id: id, agent } }: { pane: Pane }) {
  const [own, members = []] = [usable(useStore(rows)[id]), useMembers()];
  const room = useIsWide() ? Infinity : LINE;
  const chips = [...own, ...(agent ? serversBeside(id, members) : [])].slice(0, MOST_CHIPS);
  return chips.length ? <Chips chips={chips.sort((a, b) => b.rank - a.rank)} room={room} /> : null;
}

/** iOS lays its keyboard over the page, so the screen must shrink by itself. */
function followKeyboard() {
  const fit = () => {
    if (visualViewport?.scale !== 1) return;
    document.body.style.setProperty("--visible", `${visualViewport.height}px`);
    scrollTo(0, 0);
  };
  visualViewport?.addEventListener("resize", fit);
  fit();
  return () => visualViewport?.removeEventListener("resize", fit);
}

/** The list that the pane was opened from, or else the inbox. */
function wayBack(): string {
  const from = cameFrom() ?? "";
  return /^#\/(timeline|reviews|sent)\b/.test(from) ? from : href();
}

export function PaneScreen({ id, wantsTerminal }: { id: string; wantsTerminal: boolean }) {
  const layout = useStore(snapshot);
  const pane = findPane(layout, id);
  const summary = useStore(summaries)?.[id];
  useEffect(followKeyboard, []);
  const old = useStore(lastSeen)?.members.find((member) => member.pane.pane_id === id);
  if (old) {
    // No terminal and no message box: the id may be another pane's by now.
    return (
      <>
        <Bar title={paneTitle(old.pane, old.summary)} back={wayBack()} />
        <main>
          <Empty title="Waiting for the computer">This pane opens once it answers.</Empty>
        </main>
      </>
    );
  }
  if (!pane) {
    return (
      <>
        <Bar title={layout ? "Closed" : "Loading…"} back={wayBack()} />
        <main>
          {layout && <Empty title="This pane is not open">Go back for those that are.</Empty>}
        </main>
      </>
    );
  }
  const view = hasChat(pane) && !wantsTerminal ? "chat" : "terminal";
  const subtitle = (
    <>
      {pane.agent && (
        <span class="status" data-status={pane.agent_status}>
          {STATUS_WORDS[pane.agent_status] ?? pane.agent_status}
        </span>
      )}
      <Whereabouts pane={pane} summary={summary} />
    </>
  );
  return (
    <main class="viewport">
      <div class="screen">
        <Bar title={paneTitle(pane, summary)} subtitle={subtitle} back={wayBack()}>
          {view === "terminal" && <Interrupt pane={pane} />}
          {hasChat(pane) && (
            <IconButton
              name={view === "chat" ? "terminal" : "chat"}
              label={view === "chat" ? "Show the terminal" : "Show the conversation"}
              onClick={() => replace(view === "chat" ? "terminal" : "pane", id)}
            />
          )}
          <IconButton
            name="more"
            label="More"
            onClick={() => openSheet(<PaneMenu pane={pane} />)}
          />
        </Bar>
        <ChipRow pane={pane} />
        <Lazy key={view} name={view} pane={pane} />
      </div>
    </main>
  );
}
