// What is drawn over the page. Each follows its element, whatever scrolls or moves.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Box, Stroke } from "../wire";
import { boxOf, clipped, clippersOf } from "./geometry";
import { isRendered } from "./paths";

/** Where `box` puts it at each frame, less what the scrollers around `element` cut off. */
function usePlace(element: Element | null, box: () => Box | undefined, inputs: unknown[]) {
  const clippers = useMemo(() => (element ? clippersOf(element) : []), [element]);
  const [place, setPlace] = useState<{ whole: Box; shown: Box }>();
  useLayoutEffect(() => {
    let frame = 0;
    let last: string | undefined;
    function track() {
      const whole = box();
      const shown = whole && clipped(whole, clippers);
      const now = JSON.stringify([whole, shown]);
      if (now !== last) setPlace(whole && shown && { whole, shown });
      last = now;
      frame = requestAnimationFrame(track);
    }
    track();
    return () => cancelAnimationFrame(frame);
  }, [element, ...inputs]);
  return place;
}

function styleAt({ x, y, width, height }: Box) {
  return { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` };
}

function useBox(element: Element | null): Box | undefined {
  return usePlace(element, () => (isRendered(element) ? boxOf(element) : undefined), [])?.shown;
}

export function Outline({ element, label }: { element: Element | null; label?: string }) {
  const box = useBox(element);
  return box ? (
    <div class="mark outline" style={styleAt(box)}>
      {label && <span>{label}</span>}
    </div>
  ) : null;
}

/** Takes the taps on a player or a frame from another origin, which keep their events. */
export function Cover({ element, onTap }: { element: Element; onTap(event: MouseEvent): void }) {
  const box = useBox(element);
  return box ? (
    <div
      class="mark cover"
      style={styleAt(box)}
      // Not a click, whose position a phone moves to the nearest thing that takes one.
      onPointerUp={onTap}
      onTouchEnd={(event) => event.preventDefault()}
    />
  ) : null;
}

interface SketchProps {
  /** Their points are measured from the corner of the box. */
  strokes: Stroke[];
  box(): Box | undefined;
  /** What it is drawn on. */
  anchor: Element | null;
  label?: string;
}

export function Sketch({ strokes, box, anchor, label }: SketchProps) {
  const place = usePlace(anchor, box, [box]);
  if (!place) return null;
  const { whole, shown } = place;
  return (
    <div class="mark sketch" style={styleAt(shown)}>
      <svg role="img" aria-label={label ? `Drawing ${label}` : "Your drawing"}>
        <g transform={`translate(${whole.x - shown.x} ${whole.y - shown.y})`}>
          {strokes.map(({ color, width, points }, at) => (
            <polyline
              key={at}
              stroke={color}
              stroke-width={width}
              points={points.map(({ x, y }) => `${x},${y}`).join(" ")}
            />
          ))}
        </g>
      </svg>
      {label && <span>{label}</span>}
    </div>
  );
}
