import { useEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../page/ui/action";
import type { Selection, Stroke } from "../wire";
import { Hint } from "./Dock";
import { askOrigins, identify, surroundings } from "./describe";
import { Comment, Finish } from "./Editor";
import { Survey } from "./fingerprint";
import { isInLowerHalf } from "./geometry";
import { useItem } from "./items";
import { boxOfDrawing } from "./Markers";
import { Sketch } from "./Outline";
import { Panel } from "./Panel";
import { elementsUnder, framed, shifted } from "./strokes";
import { type ToolProps, titleOf, waitForSource } from "./tools";

const PEN = { color: "#e5484d", width: 3 };

/** The strokes that are finished, and the element that they move with. */
interface Drawn {
  facts: Selection;
  anchor: Element | null;
}

function boxNow({ facts, anchor }: Drawn) {
  return boxOfDrawing(facts, anchor, facts.under?.[0]?.box);
}

/** Where they are in the viewport now: the page may have scrolled since they were drawn. */
function strokesOf(drawn?: Drawn): Stroke[] {
  return drawn ? shifted(drawn.facts.strokes ?? [], boxNow(drawn) ?? drawn.facts.box) : [];
}

export function Drawing({ host, screenshot, onShowing, onClose }: ToolProps) {
  const item = useItem("selections");
  const [drawn, setDrawn] = useState<Drawn>();
  const [stroke, setStroke] = useState<Stroke>();
  const [atTop, setAtTop] = useState<boolean>();
  const latest = useRef({ drawn, stroke, located: Promise.resolve() });
  useEffect(() => onShowing(item.id), [item.id]);

  function keep(next: Drawn) {
    latest.current.drawn = next;
    setDrawn(next);
    item.patch(next.facts);
  }

  function redraw(strokes: Stroke[]) {
    const [elements, survey] = [elementsUnder(strokes, host.element), new Survey()];
    const under = elements.map((element) => identify(element, survey));
    const facts: Selection = { kind: "drawing", ...framed(strokes), ...surroundings(), under };
    const next = { facts, anchor: elements[0] ?? null };
    keep(next);
    latest.current.located = askOrigins(elements).then((origins) => {
      if (latest.current.drawn !== next) return;
      const located = under.map((element, at) => ({ ...element, ...origins[at] }));
      keep({ ...next, facts: { ...facts, under: located } });
    });
  }

  function draw(event: PointerEvent) {
    if (!event.isPrimary) return;
    const point = { x: event.clientX, y: event.clientY, pressure: event.pressure };
    const points = latest.current.stroke?.points;
    if (event.type === "pointerdown") {
      (event.target as Element).setPointerCapture(event.pointerId);
      latest.current.stroke = { ...PEN, points: [point, point] };
    } else if (points && event.type === "pointermove") {
      latest.current.stroke = { ...PEN, points: [...points, point] };
    } else if (points) {
      latest.current.stroke = undefined;
      setAtTop(atTop ?? isInLowerHalf(point));
      redraw([...strokesOf(latest.current.drawn), { ...PEN, points }]);
    }
    setStroke(latest.current.stroke);
  }

  const finish = useAction(async () => {
    const box = drawn && item.current() && boxNow(drawn);
    await waitForSource(latest.current.located);
    const screenshotBlobId = box && (await screenshot(box));
    if (screenshotBlobId) item.patch({ screenshotBlobId });
    onClose();
  });

  function undo() {
    const left = strokesOf(drawn).slice(0, -1);
    if (left.length) return redraw(left);
    latest.current.drawn = undefined;
    setDrawn(undefined);
    setAtTop(undefined);
  }

  function discard() {
    item.discard();
    onClose();
  }

  const wet = stroke && framed([stroke]);
  const count = drawn?.facts.strokes?.length ?? 0;
  return (
    <>
      <div
        class="canvas"
        role="img"
        aria-label="Drawing"
        onPointerDown={draw}
        onPointerMove={draw}
        onPointerUp={draw}
        onPointerCancel={draw}
      />
      {wet && <Sketch strokes={wet.strokes} box={() => wet.box} anchor={null} />}
      {drawn ? (
        <>
          <Sketch
            strokes={drawn.facts.strokes ?? []}
            box={() => boxNow(drawn)}
            anchor={drawn.anchor}
          />
          <Panel title={titleOf(drawn.facts)} atTop={atTop} onClose={finish.run}>
            <Comment remarks={item.remarks} onChange={(next) => item.write(next, drawn.facts)} />
            <Finish isBlank={item.isBlank} onDiscard={discard} onDone={finish.run}>
              <button type="button" disabled={count < 2 && !item.isBlank} onClick={undo}>
                Undo
              </button>
            </Finish>
          </Panel>
        </>
      ) : (
        <Hint label="Draw" text="Draw on the page" onClose={onClose} />
      )}
    </>
  );
}
