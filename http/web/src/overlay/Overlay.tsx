import { render } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { useStore } from "../page/store";
import type { Box } from "../wire";
import { Dock } from "./Dock";
import { Drawing } from "./Drawing";
import { onScreen } from "./geometry";
import { Host } from "./host";
import { Markers } from "./Markers";
import { Panel } from "./Panel";
import { Picking } from "./Picking";
import { SaveWarning, Sending } from "./Sending";
import { holdFocus } from "./shield";
import { type ItemName, TrayItems, Writing } from "./TrayItems";
import { type Courier, openTray, tray } from "./tray";

type Tool =
  | { name: "pick"; moving?: string }
  | { name: "draw" }
  | ({ name: "write" } & ItemName)
  | { name: "tray" };

function Overlay({ host, courier }: { host: Host; courier: Courier }) {
  const { selections, pageNotes, reviewed, outlined } = useStore(tray);
  const [tool, setTool] = useState<Tool>();
  const [showing, setShowing] = useState<string>();
  const takesFocus = Boolean(tool && tool.name !== "tray");
  useLayoutEffect(() => (takesFocus ? holdFocus() : undefined), [takesFocus]);

  function close() {
    setTool(undefined);
    setShowing(undefined);
  }

  async function screenshot(box: Box) {
    if (courier.kind !== "direct") return;
    // A review is worth sending without its picture.
    return host.outOfSight(() => courier.screenshot(onScreen(box))).catch(() => undefined);
  }

  const props = { host, screenshot, onShowing: setShowing, onClose: close };
  const buttons: [string, Tool][] = [
    ["Pick", { name: "pick" }],
    ["Draw", { name: "draw" }],
    ["Note", { name: "write", list: "pageNotes" }],
    [`Review (${selections.length + pageNotes.length})`, { name: "tray" }],
  ];
  return (
    <>
      <Markers
        selections={outlined ? (reviewed ?? []) : selections}
        except={showing}
        reports={Boolean(outlined)}
      />
      <div class="screen warnings">
        <SaveWarning />
      </div>
      {tool?.name === "pick" && <Picking {...props} moving={tool.moving} />}
      {tool?.name === "draw" && <Drawing {...props} />}
      {tool?.name === "write" && <Writing list={tool.list} id={tool.id} onClose={close} />}
      {tool?.name === "tray" && (
        <Panel title="Your review" leavesTyping onClose={close}>
          <TrayItems
            onEdit={(item) => setTool({ name: "write", ...item })}
            onMove={(moving) => setTool({ name: "pick", moving })}
          />
          <Sending courier={courier} />
        </Panel>
      )}
      {!tool && (
        <Dock>
          {buttons.map(([label, itsTool]) => (
            <button key={itsTool.name} type="button" onClick={() => setTool(itsTool)}>
              {label}
            </button>
          ))}
        </Dock>
      )}
    </>
  );
}

/** Shows it, and returns what turns it off and on. With no tool chosen, the page works as usual. */
export async function mountOverlay(
  courier: Courier,
  mode: ShadowRootMode,
): Promise<(isOn: boolean) => void> {
  await openTray(courier);
  if (document.readyState === "loading")
    await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const host = new Host(mode, redraw);
  function redraw() {
    render(<Overlay host={host} courier={courier} />, host.layer);
  }
  function draw() {
    render(null, host.layer);
    redraw();
  }
  function turn(isOn: boolean) {
    if (isOn) return host.show(draw);
    render(null, host.layer);
    host.hide();
  }
  turn(true);
  return turn;
}
