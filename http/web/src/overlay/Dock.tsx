import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { tabStore, useStore } from "../page/store";
import type { Spot } from "./geometry";
import { useEscape } from "./Panel";

const DRAG_AFTER = 8;
const LOOK_EVERY = 1000;
const KEY_STEPS: Record<string, Spot> = {
  ArrowUp: { x: 0, y: -0.1 },
  ArrowDown: { x: 0, y: 0.1 },
  ArrowLeft: { x: -0.25, y: 0 },
  ArrowRight: { x: 0.25, y: 0 },
};
const HOME = { x: 0.5, y: 1 };

/** `place` runs from 0 to 1 across the room that it has, so it stays on a screen of any size. */
const dock = tabStore<{ place?: Spot; isCollapsed?: boolean }>("crook.dock", {});

function moveTo({ x, y }: Spot) {
  const within = (share: number) => Math.min(1, Math.max(0, share || 0));
  dock.value = { ...dock.value, place: { x: within(x), y: within(y) } };
}

/** How far up the screen the page's own bottom bar reaches, if it has one. */
function bottomBarHeight(): number {
  if (!visualViewport) return 0;
  const { offsetLeft, offsetTop, width, height, scale } = visualViewport;
  const bottom = offsetTop + height;
  const heights = document
    .elementsFromPoint(offsetLeft + width / 2, bottom - 30 / scale)
    .filter((element) => {
      const isPinned = /fixed|sticky/.test(getComputedStyle(element).position);
      return isPinned || (element.matches("nav, footer") && !isPageScrollable());
    })
    .map((element) => bottom - element.getBoundingClientRect().top)
    .filter((reach) => reach < height / 4);
  return Math.round(Math.max(0, ...heights) * scale);
}

function isPageScrollable(): boolean {
  return document.documentElement.scrollHeight > innerHeight + 1;
}

/** A pill that can be dragged. Until it is, it keeps above a bottom bar. */
function Pill(props: { label: string; children: ComponentChildren; onGrip?(): void }) {
  const { place, isCollapsed } = useStore(dock);
  const [lift, setLift] = useState(bottomBarHeight);
  const pill = useRef<HTMLElement>(null);
  const press = useRef<{ from: Spot; grip: Spot; hasMoved: boolean } | undefined>(undefined);

  useEffect(() => {
    if (place) return;
    const timer = setInterval(() => setLift(bottomBarHeight()), LOOK_EVERY);
    return () => clearInterval(timer);
  }, [Boolean(place)]);

  function onPress({ clientX, clientY }: PointerEvent) {
    const { x = 0, y = 0 } = pill.current?.getBoundingClientRect() ?? {};
    const grip = { x: clientX - x, y: clientY - y };
    press.current = { from: { x: clientX, y: clientY }, grip, hasMoved: false };
  }

  function onMove({ clientX, clientY, pointerId, target }: PointerEvent) {
    const [own, room] = [pill.current, pill.current?.parentElement].map((element) =>
      element?.getBoundingClientRect(),
    );
    if (!(target as Element).hasPointerCapture(pointerId) || !press.current || !own || !room)
      return;
    const { from, grip, hasMoved } = press.current;
    const distance = Math.hypot(clientX - from.x, clientY - from.y) * (visualViewport?.scale ?? 1);
    if (!hasMoved && distance < DRAG_AFTER) return;
    press.current.hasMoved = true;
    moveTo({
      x: (clientX - grip.x - room.x) / (room.width - own.width),
      y: (clientY - grip.y - room.y) / (room.height - own.height),
    });
  }

  function onKey(event: KeyboardEvent) {
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    moveTo({ x: (place ?? HOME).x + step.x, y: (place ?? HOME).y + step.y });
  }

  const { x, y } = place ?? HOME;
  const [left, top] = [`${x * 100}%`, `${y * 100}%`];
  return (
    <div class="screen">
      <div class="room">
        <nav
          ref={pill}
          class="dock"
          aria-label={props.label}
          style={{ left, top, translate: `-${left} -${top}`, marginTop: `${place ? 0 : -lift}px` }}
          // A mouse can leave in one move, so it is held from the press on.
          onPointerDown={(event) => {
            onPress(event);
            (event.target as Element).setPointerCapture(event.pointerId);
          }}
          onPointerMove={onMove}
          onClickCapture={(event) =>
            event.detail && press.current?.hasMoved && event.stopPropagation()
          }
          onKeyDown={onKey}
        >
          {props.children}
          {props.onGrip && (
            <button
              type="button"
              class="grip"
              aria-label={isCollapsed ? "Show the tools" : "Hide the tools"}
              aria-expanded={!isCollapsed}
              title="Drag to move"
              onClick={props.onGrip}
            >
              {isCollapsed ? "✎" : "–"}
            </button>
          )}
        </nav>
      </div>
    </div>
  );
}

export function Dock({ children }: { children: ComponentChildren }) {
  const { isCollapsed } = useStore(dock);
  function toggle() {
    dock.value = { ...dock.value, isCollapsed: !isCollapsed };
  }
  return (
    <Pill label="Comment on this page" onGrip={toggle}>
      {!isCollapsed && children}
    </Pill>
  );
}

/** What a tool is waiting for. It stands where the dock was, so that it covers nothing new. */
export function Hint({ label, text, onClose }: { label: string; text: string; onClose(): void }) {
  useEscape(onClose);
  return (
    <Pill label={label}>
      <h2>{text}</h2>
      <button type="button" aria-label="Close" onClick={onClose}>
        ×
      </button>
    </Pill>
  );
}
