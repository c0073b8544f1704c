// The geometry of a drawing.
import type { Box, Stroke } from "../wire";
import type { Spot } from "./geometry";
import { elementsAt } from "./hits";
import { lineageOf, ownTextsOf } from "./paths";

const MARGIN = 24;
const GRID = 7;
const ALONG = 12;
const MAX_SAMPLED_STROKES = 8;
const MAX_COVERED = 5;

function boundsOf(points: Spot[], margin: number): Box {
  const edge = (axis: keyof Spot, pick: typeof Math.min) =>
    points.map((point) => point[axis]).reduce((one, other) => pick(one, other));
  const [x, y] = [edge("x", Math.min) - margin, edge("y", Math.min) - margin];
  const [right, bottom] = [edge("x", Math.max) + margin, edge("y", Math.max) + margin];
  return { x, y, width: right - x, height: bottom - y };
}

export function shifted(strokes: Stroke[], by: Spot): Stroke[] {
  return strokes.map((stroke) => ({
    ...stroke,
    points: stroke.points.map((point) => ({ ...point, x: point.x + by.x, y: point.y + by.y })),
  }));
}

/** A box around some strokes, and the strokes as measured from its corner. */
export function framed(strokes: Stroke[]): { box: Box; strokes: Stroke[] } {
  const box = boundsOf(
    strokes.flatMap((stroke) => stroke.points),
    MARGIN,
  );
  return { box, strokes: shifted(strokes, { x: -box.x, y: -box.y }) };
}

/** Inside a ring, along any other line, and just above one that is flat, as an underline is. */
function samplesOf({ points }: Stroke): Spot[] {
  const { x, y, width, height } = boundsOf(points, 0);
  const steps = (count: number) => Array.from({ length: count }, (_, n) => n / (count - 1));
  const along = steps(ALONG).flatMap(
    (share) => points[Math.round(share * (points.length - 1))] ?? [],
  );
  const [first = { x, y }, last = first] = [points[0], points.at(-1)];
  const isRing = Math.hypot(last.x - first.x, last.y - first.y) < Math.max(width, height) / 2;
  if (isRing) {
    const inner = steps(GRID).map((share) => 0.15 + 0.7 * share);
    return inner.flatMap((a) => inner.map((b) => ({ x: x + a * width, y: y + b * height })));
  }
  const above = height < width / 5 ? along.map((spot) => ({ x: spot.x, y: spot.y - 10 })) : [];
  return [...along, ...above];
}

/** What strokes are drawn on or around, the most covered first, without what merely holds those. */
export function elementsUnder(strokes: Stroke[], overlay: Element): Element[] {
  const every = Math.ceil(strokes.length / MAX_SAMPLED_STROKES);
  const spots = strokes.filter((_, at) => at % every === 0).flatMap(samplesOf);
  const hits = new Map<Element, number>();
  for (const element of elementsAt(spots, overlay))
    if (element) hits.set(element, (hits.get(element) ?? 0) + 1);
  const holders = new Set([...hits.keys()].flatMap((element) => lineageOf(element).slice(1)));
  return [...hits]
    .filter(([element]) => !holders.has(element) || ownTextsOf(element).length)
    .sort(([, one], [, other]) => other - one)
    .slice(0, MAX_COVERED)
    .map(([element]) => element);
}
