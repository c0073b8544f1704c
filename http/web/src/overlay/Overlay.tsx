import { render } from "preact";
import { useCallback, useState } from "preact/hooks";
import { useStore } from "../page/store";
import { editsOf, headingOf } from "../review";
import type { Selection } from "../wire";
import { Drawing } from "./Drawing";
import { Comment, Panel, type Remarks } from "./Editor";
import { CAPTURE_KEY } from "./events";
import { Outline } from "./Outline";
import css from "./overlay.css";
import { Picking } from "./Picking";
import { resolve } from "./paths";
import { SaveWarning, Sending } from "./Sending";
import { type Courier, edit, openTray, setCapturing, tray } from "./tray";

type Tool = "none" | "pick" | "draw" | "note" | "tray";

const NEXT_PAINT = 60;
const TYPING_EVENTS = [
  "keydown",
  "keyup",
  "keypress",
  "input",
  "click",
  "pointerdown",
  "mousedown",
  "touchstart",
  "focusin",
];

function Marker({ selection, number }: { selection: Selection; number: number }) {
  const find = useCallback(
    () => (selection.pageUrl === location.href ? resolve(selection.path ?? []) : null),
    [selection],
  );
  return <Outline find={find} label={String(number)} />;
}

function PageNote({ onClose }: { onClose(): void }) {
  const [remarks, setRemarks] = useState<Remarks>({ comment: "" });
  function add() {
    edit({
      pageNotes: [...tray.value.pageNotes, { url: location.href, comment: remarks.comment }],
    });
    onClose();
  }
  return (
    <Panel title="A note on the whole page" onClose={onClose}>
      <Comment remarks={remarks} onChange={setRemarks} tagged={false} />
      <button type="button" class="primary" disabled={!remarks.comment.trim()} onClick={add}>
        Add
      </button>
    </Panel>
  );
}

function TrayItems({ onRetarget }: { onRetarget(selection: Selection): void }) {
  const { selections, pageNotes, consoleErrors } = useStore(tray);
  const capturing = Boolean(sessionStorage.getItem(CAPTURE_KEY));
  return (
    <>
      <ol>
        {selections.map((selection, at) => (
          <li key={at}>
            <p>
              <small>
                {at + 1}. {headingOf(selection)}
              </small>
              {[selection.comment, ...editsOf(selection)].filter(Boolean).join("\n")}
            </p>
            {selection.kind === "element" && (
              <button type="button" onClick={() => onRetarget(selection)}>
                Move
              </button>
            )}
            <button
              type="button"
              aria-label={`Remove ${at + 1}`}
              onClick={() => edit({ selections: selections.toSpliced(at, 1) })}
            >
              ×
            </button>
          </li>
        ))}
        {pageNotes.map((note, at) => (
          <li key={`note ${at}`}>
            <p>
              <small>The whole page</small>
              {note.comment}
            </p>
            <button
              type="button"
              aria-label="Remove the note"
              onClick={() => edit({ pageNotes: pageNotes.toSpliced(at, 1) })}
            >
              ×
            </button>
          </li>
        ))}
      </ol>
      <button type="button" aria-pressed={capturing} onClick={() => setCapturing(!capturing)}>
        Keep console errors{capturing && ` (${consoleErrors.length})`}
      </button>
    </>
  );
}

function Overlay({ host, courier }: { host: HTMLElement; courier: Courier }) {
  const { selections, pageNotes, reviewed, outlined } = useStore(tray);
  const [tool, setTool] = useState<Tool>("none");
  const [replacing, setReplacing] = useState<Selection>();
  const close = () => {
    setTool("none");
    setReplacing(undefined);
  };

  async function add(selection: Selection) {
    if (courier.kind === "direct") {
      host.dataset.shooting = "yes";
      await new Promise((done) => setTimeout(done, NEXT_PAINT));
      // A review is worth sending without its picture.
      selection.screenshotBlobId = await courier.screenshot(selection.box).catch(() => undefined);
      delete host.dataset.shooting;
    }
    edit({
      selections: [...tray.value.selections.filter((other) => other !== replacing), selection],
    });
    close();
  }

  function retarget(selection: Selection) {
    setReplacing(selection);
    setTool("pick");
  }

  const tools = {
    pick: "Pick",
    draw: "Draw",
    note: "Note",
    tray: `Review (${selections.length + pageNotes.length})`,
  };
  return (
    <>
      {(outlined ? (reviewed ?? []) : selections).map((selection, at) => (
        <Marker key={at} selection={selection} number={at + 1} />
      ))}
      <SaveWarning />
      {tool === "pick" && <Picking host={host} replacing={replacing} onAdd={add} onClose={close} />}
      {tool === "draw" && <Drawing host={host} onAdd={add} onClose={close} />}
      {tool === "note" && <PageNote onClose={close} />}
      {tool === "tray" && (
        <Panel title="Your review" onClose={close}>
          <TrayItems onRetarget={retarget} />
          <Sending courier={courier} />
        </Panel>
      )}
      {tool === "none" && (
        <nav class="dock" aria-label="Comment on this page">
          {Object.entries(tools).map(([name, label]) => (
            <button key={name} type="button" onClick={() => setTool(name as Tool)}>
              {label}
            </button>
          ))}
        </nav>
      )}
    </>
  );
}

/** Returns the element that holds it. With no tool chosen, the page works as usual. */
export async function mountOverlay(courier: Courier, mode: ShadowRootMode): Promise<HTMLElement> {
  await openTray(courier);
  if (document.readyState === "loading")
    await new Promise((done) => addEventListener("DOMContentLoaded", done));
  const host = document.createElement("crook-overlay");
  const root = host.attachShadow({ mode });
  const sheet = new CSSStyleSheet(); // A page's policy does not apply to these.
  sheet.replaceSync(css);
  root.adoptedStyleSheets = [sheet];
  // The page's shortcuts and click-away handlers must not hear what is meant for us.
  for (const name of TYPING_EVENTS) host.addEventListener(name, (event) => event.stopPropagation());
  root.addEventListener("focusin", ({ target }) => {
    host.dataset.typing = (target as Element).matches("input, textarea") ? "yes" : "";
  });
  root.addEventListener("focusout", () => delete host.dataset.typing);
  document.documentElement.append(host);
  render(<Overlay host={host} courier={courier} />, root);
  return host;
}
