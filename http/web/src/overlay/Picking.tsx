import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../page/ui/action";
import type { Selection } from "../wire";
import { Hint } from "./Dock";
import { askOrigins, describe, surroundings } from "./describe";
import { Comment, Finish, LiveEdits } from "./Editor";
import { boxOf, isInLowerHalf, type Spot, spotOf } from "./geometry";
import { elementAt } from "./hits";
import { hasEdits, type Remarks, useItem } from "./items";
import { Cover, Outline } from "./Outline";
import { Panel } from "./Panel";
import { childOf, isRendered, parentOf, siblingOf } from "./paths";
import { typingField } from "./shield";
import { usePageTaps } from "./taps";
import { type ToolProps, titleOf, waitForSource } from "./tools";

type Step = (element: Element) => Element | null;

const STEPS: [key: string, face: string, label: string, step: Step][] = [
  ["ArrowUp", "↑", "Parent", parentOf],
  ["ArrowDown", "↓", "Child", childOf],
  ["ArrowLeft", "←", "Previous", (element) => siblingOf(element, "previous")],
  ["ArrowRight", "→", "Next", (element) => siblingOf(element, "next")],
];
/** A hit test restyles the whole page, so the mouse gets one only this often. */
const HOVER_EVERY = 50;
/** What belonged to the element that an item was on before. */
const UNSET = { source: undefined, usedAt: undefined, screenshotBlobId: undefined };

function useHover(overlay: Element): [Element | null, (spot: Spot) => void] {
  const [hovered, setHovered] = useState<Element | null>(null);
  const waiting = useRef<Spot | undefined>(undefined);
  function look() {
    if (waiting.current) setHovered(elementAt(waiting.current, overlay));
    waiting.current = undefined;
  }
  function hover(spot: Spot) {
    if (!waiting.current) setTimeout(look, HOVER_EVERY);
    waiting.current = spot;
  }
  return [hovered, hover];
}

/** With `moving`, the id of an item, it picks another element for that item. */
export function Picking(props: ToolProps & { moving?: string }) {
  const overlay = props.host.element;
  const item = useItem("selections", props.moving);
  const [hovered, hover] = useHover(overlay);
  const [picked, setPicked] = useState<Element | null>(null);
  const [facts, setFacts] = useState<Selection>();
  const [atTop, setAtTop] = useState(false);
  const latest = useRef({ picked, located: Promise.resolve() });

  function pick(element: Element | null) {
    if (!element || element === latest.current.picked) return;
    latest.current.picked = element;
    setPicked(element);
    // A comment goes along. Edits fit only the element they were tried on, so they stay there.
    if (hasEdits(item.remarks)) item.leave();
  }

  // After the render, in which the live edits of the element before were undone.
  useLayoutEffect(() => {
    if (!picked) return;
    const facts = { ...UNSET, ...describe(picked) };
    setFacts(facts);
    item.patch(facts);
    latest.current.located = askOrigins([picked]).then(([origin]) => {
      if (latest.current.picked !== picked || !origin?.source) return;
      setFacts({ ...facts, ...origin });
      if (String(item.current()?.path) === String(facts.path)) item.patch(origin);
    });
  }, [picked]);
  useEffect(() => props.onShowing(picked ? item.id : undefined), [picked, item.id]);

  function tap(spot: Spot) {
    setAtTop(isInLowerHalf(spot)); // Not at each step, or the arrows would jump from the finger.
    pick(elementAt(spot, overlay));
  }

  function onKey(key: string): boolean {
    const step = STEPS.find(([name]) => name === key)?.[3];
    const from = latest.current.picked ?? hovered;
    const field = typingField();
    if (field && (field.value || !field.matches("textarea"))) return false; // Its caret moves.
    if (step) pick(from ? step(from) : document.body);
    else if (key === "Enter" && !picked && hovered) pick(hovered);
    else return false;
    return true;
  }

  const unheard = usePageTaps({ onTap: tap, onHover: picked ? undefined : hover, onKey });

  const finish = useAction(async () => {
    if (picked && item.current()) {
      await waitForSource(latest.current.located);
      const element = latest.current.picked;
      if (isRendered(element)) {
        const box = boxOf(element);
        item.patch({ box, ...surroundings(), screenshotBlobId: await props.screenshot(box) });
      }
    }
    props.onClose();
  });

  function discard() {
    item.discard();
    props.onClose();
  }

  const write = (remarks: Remarks) => item.write(remarks, facts ?? {});
  return (
    <>
      {unheard.map((element, at) => (
        <Cover key={at} element={element} onTap={(event) => tap(spotOf(event))} />
      ))}
      <Outline element={picked ?? hovered} />
      {picked && facts ? (
        <Panel title={titleOf(facts)} atTop={atTop} onClose={finish.run}>
          <div class="row">
            {STEPS.map(([key, face, label, step]) => (
              <button
                key={key}
                type="button"
                aria-label={label}
                disabled={!step(picked)}
                onClick={() => pick(step(latest.current.picked ?? picked))}
              >
                {face}
              </button>
            ))}
          </div>
          <Comment remarks={item.remarks} onChange={write} />
          <LiveEdits element={picked} remarks={item.remarks} onChange={write} />
          <Finish isBlank={item.isBlank} onDiscard={discard} onDone={finish.run} />
        </Panel>
      ) : (
        <Hint
          label="Pick an element"
          text="Tap what you want to comment on"
          onClose={props.onClose}
        />
      )}
    </>
  );
}
