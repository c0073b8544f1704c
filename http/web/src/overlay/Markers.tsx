// A review's items on the page, and after the agent's edit, word of those that are not there.
import { useEffect, useRef, useState } from "preact/hooks";
import type { Box, Selection } from "../wire";
import { Survey } from "./fingerprint";
import { boxOf, isInLowerHalf } from "./geometry";
import { Outline, Sketch } from "./Outline";
import { Panel } from "./Panel";
import { isRendered } from "./paths";
import { change } from "./tray";

const LOOK_EVERY = 300;
/** On a large page the pause grows, so that looking takes at most about this share of the time. */
const BUSY_SHARE = 0.03;
/** A page that draws itself is empty for a moment after it loads. */
const GRACE = 1500;

/** Without the fragment, unless the page routes by it. */
function pageOf(url: string): string {
  return url.replace(/#(?![/!]).*/, "");
}

function isOnThisPage({ pageUrl = "" }: Selection): boolean {
  return pageOf(pageUrl) === pageOf(location.href);
}

interface Found {
  isHere: boolean;
  /** The element, or for a drawing the first that is left of those under it. */
  element: Element | null;
  /** Where that was when the item was made. */
  was?: Box;
  isShown?: boolean;
}

function look(selection: Selection, survey: Survey): Found {
  if (!isOnThisPage(selection)) return { isHere: false, element: null };
  for (const sought of selection.kind === "drawing" ? (selection.under ?? []) : [selection]) {
    const element = survey.findAgain(sought);
    if (element) return { isHere: true, element, was: sought.box, isShown: isRendered(element) };
  }
  return { isHere: true, element: null };
}

function keyOf({ id, path, box }: Selection): string {
  return JSON.stringify([id, path, box]);
}

/** What each selection is on the page, by `keyOf`. */
function useFound(selections: Selection[]): Map<string, Found> {
  const [found, setFound] = useState(new Map<string, Found>());
  useEffect(() => {
    let timer: number | undefined;
    function lookAgain() {
      const began = performance.now();
      const survey = new Survey();
      if (!document.hidden) setFound(new Map(selections.map((s) => [keyOf(s), look(s, survey)])));
      timer = setTimeout(lookAgain, Math.max(LOOK_EVERY, (performance.now() - began) / BUSY_SHARE));
    }
    if (selections.length) lookAgain();
    return () => clearTimeout(timer);
  }, [selections.map(keyOf).join()]);
  return found;
}

/** A drawing moves with what it was drawn on. If that is unknown, it scrolls with the page. */
export function boxOfDrawing(
  { box, viewport }: Pick<Selection, "box" | "viewport">,
  anchor: Element | null,
  was?: Box,
): Box | undefined {
  if (anchor && was) {
    const now = boxOf(anchor);
    const moved = { ...box, x: box.x + now.x - was.x, y: box.y + now.y - was.y };
    return isRendered(anchor) ? moved : undefined;
  }
  const { scrollX: left = 0, scrollY: top = 0 } = viewport ?? {};
  return { ...box, x: box.x + left - scrollX, y: box.y + top - scrollY };
}

/** `except` is the id of an item that a tool is showing itself. */
export function Markers(props: { selections: Selection[]; except?: string; reports: boolean }) {
  const { selections } = props;
  const found = useFound(selections);
  return (
    <>
      {selections.map((selection, at) => {
        const { isHere, element = null, was } = found.get(keyOf(selection)) ?? {};
        if (!isHere || (props.except && selection.id === props.except)) return null;
        const [key, label] = [selection.id ?? at, String(at + 1)];
        if (selection.kind !== "drawing")
          return <Outline key={key} element={element} label={label} />;
        const box = () => boxOfDrawing(selection, element, was);
        return (
          <Sketch
            key={key}
            strokes={selection.strokes ?? []}
            box={box}
            anchor={element}
            label={label}
          />
        );
      })}
      {props.reports && <Report selections={selections} found={found} />}
    </>
  );
}

function absenceOf(selection: Selection, found?: Found): string | undefined {
  if (!found) return;
  if (!found.isHere) return "is on another page";
  if (found.element) return found.isShown ? undefined : "is hidden";
  if (selection.kind !== "drawing") return "is gone from this page";
  return selection.under?.length ? "was on something that is gone" : undefined;
}

function nameOf({ kind, tag, text = "" }: Selection): string {
  if (kind === "drawing") return "The drawing";
  return text ? `<${tag}> “${text.length > 40 ? `${text.slice(0, 40)}…` : text}”` : `<${tag}>`;
}

/** Scrolls to the first item that is there, and names those that are not. */
function Report({ selections, found }: { selections: Selection[]; found: Map<string, Found> }) {
  const [isDue, setDue] = useState(false);
  const [isRead, setRead] = useState(false);
  useEffect(() => {
    const wait = () => setTimeout(() => setDue(true), GRACE);
    if (document.readyState === "complete") wait();
    else addEventListener("load", wait, { once: true });
  }, []);
  const first = [...found.values()].find(({ isShown }) => isShown)?.element;
  const hasScrolled = useRef(false);
  useEffect(() => {
    if (!hasScrolled.current) first?.scrollIntoView({ block: "center", inline: "nearest" });
    hasScrolled.current ||= Boolean(first);
  }, [first]);

  const lines = selections.flatMap((selection, at) => {
    const absence = absenceOf(selection, found.get(keyOf(selection)));
    return absence ? [`${at + 1}. ${nameOf(selection)} ${absence}.`] : [];
  });
  if (!isDue || isRead || !lines.length) return null;
  return (
    <Panel
      title="Not outlined"
      atTop={!first || isInLowerHalf(boxOf(first))}
      leavesTyping
      onClose={() => setRead(true)}
    >
      <div role="status">
        {lines.map((line) => (
          <p key={line}>{line}</p>
        ))}
      </div>
      <button type="button" onClick={() => change({ outlined: false })}>
        Clear the outlines
      </button>
    </Panel>
  );
}
