import { useState } from "preact/hooks";
import { useAction } from "../page/ui/action";
import type { Stroke } from "../wire";
import { surroundings } from "./describe";
import { Comment, Panel, type Remarks } from "./Editor";
import type { ToolProps } from "./Picking";

const PEN = { color: "#e5484d", width: 3 };
const MARGIN = 24;

function framed(strokes: Stroke[]) {
  const points = strokes.flatMap((stroke) => stroke.points);
  const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
  const [x, y] = [Math.min(...xs) - MARGIN, Math.min(...ys) - MARGIN];
  return {
    box: { x, y, width: Math.max(...xs) + MARGIN - x, height: Math.max(...ys) + MARGIN - y },
    strokes: strokes.map((stroke) => ({
      ...stroke,
      points: stroke.points.map((p) => ({ ...p, x: p.x - x, y: p.y - y })),
    })),
  };
}

export function Drawing({ onAdd, onClose }: ToolProps) {
  const [strokes, setStrokes] = useState<Stroke[]>([]);
  const [remarks, setRemarks] = useState<Remarks>({ comment: "" });
  const add = useAction(() =>
    onAdd({ kind: "drawing", ...remarks, ...framed(strokes), ...surroundings() }),
  );

  function draw(event: PointerEvent) {
    if (!event.buttons) return;
    const point = { x: event.clientX, y: event.clientY, pressure: event.pressure };
    setStrokes((drawn) => {
      const last = event.type === "pointerdown" ? undefined : drawn.at(-1);
      return [
        ...(last ? drawn.slice(0, -1) : drawn),
        { ...PEN, points: [...(last?.points ?? [point]), point] },
      ];
    });
  }

  return (
    <>
      <svg
        class="glass canvas"
        role="img"
        aria-label="Drawing"
        onPointerDown={draw}
        onPointerMove={draw}
      >
        {strokes.map(({ color, width, points }, at) => (
          <polyline
            key={at}
            stroke={color}
            stroke-width={width}
            points={points.map(({ x, y }) => `${x},${y}`).join(" ")}
          />
        ))}
      </svg>
      <Panel
        title="Draw on the page"
        atTop={(strokes[0]?.points[0]?.y ?? 0) > innerHeight / 2}
        onClose={onClose}
      >
        {strokes.length > 0 && (
          <>
            <Comment remarks={remarks} onChange={setRemarks} />
            <div class="row">
              <button type="button" onClick={() => setStrokes(strokes.slice(0, -1))}>
                Undo
              </button>
              <button
                type="button"
                class="primary"
                disabled={!remarks.comment.trim() || add.busy}
                onClick={() => add.run()}
              >
                Add
              </button>
            </div>
          </>
        )}
      </Panel>
    </>
  );
}
