// Where elements are. Every box and point is in CSS pixels, in the top page's viewport.
import type { Box } from "../wire";
import { extentOf, frameOf, lineageOf } from "./paths";

export interface Spot {
  x: number;
  y: number;
}

/** Where a frame's own viewport begins, and how much it is scaled. Of null, the top page's. */
export function viewportOf(frame: Element | null): Spot & { scale: number } {
  if (!frame) return { x: 0, y: 0, scale: 1 };
  const { x, y, width } = boxOf(frame);
  const scale = width / (frame as HTMLElement).offsetWidth || 1;
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  return {
    x: x + (frame.clientLeft + (Number.parseFloat(paddingLeft) || 0)) * scale,
    y: y + (frame.clientTop + (Number.parseFloat(paddingTop) || 0)) * scale,
    scale,
  };
}

export function boxOf(element: Element): Box {
  const { x, y, width, height } = extentOf(element).getBoundingClientRect();
  const { scale, ...origin } = viewportOf(frameOf(element));
  return {
    x: origin.x + x * scale,
    y: origin.y + y * scale,
    width: width * scale,
    height: height * scale,
  };
}

export function spotOf(event: MouseEvent): Spot {
  const { x, y, scale } = viewportOf(event.view?.frameElement ?? null);
  return { x: x + event.clientX * scale, y: y + event.clientY * scale };
}

/** The scrollers and frames that cut an element off at their edges. */
export function clippersOf(element: Element): Element[] {
  const clippers = [];
  let position = getComputedStyle(element).position;
  for (const ancestor of lineageOf(element).slice(1)) {
    const style = getComputedStyle(ancestor);
    const isFrame = ancestor.localName === "iframe";
    const escapes =
      position === "fixed" || (position === "absolute" && style.position === "static");
    if (escapes && !isFrame) continue;
    position = style.position;
    const hasEdges = !ancestor.matches("html, body") && !/^(inline|contents)$/.test(style.display);
    if (isFrame || (hasEdges && style.overflow !== "visible")) clippers.push(ancestor);
  }
  return clippers;
}

/** The part of a box that those leave on show, if any. */
export function clipped(box: Box, clippers: Element[]): Box | undefined {
  const boxes = [box, ...clippers.map(boxOf)];
  const [x, y] = [Math.max(...boxes.map((b) => b.x)), Math.max(...boxes.map((b) => b.y))];
  const width = Math.min(...boxes.map((b) => b.x + b.width)) - x;
  const height = Math.min(...boxes.map((b) => b.y + b.height)) - y;
  return width < 0 || height < 0 ? undefined : { x, y, width, height };
}

/** A box as the screen shows it, when the page is zoomed or panned. */
export function onScreen({ x, y, width, height }: Box): Box {
  const { offsetLeft = 0, offsetTop = 0, scale = 1 } = visualViewport ?? {};
  return {
    x: (x - offsetLeft) * scale,
    y: (y - offsetTop) * scale,
    width: width * scale,
    height: height * scale,
  };
}

export function isInLowerHalf({ y }: Spot): boolean {
  const { offsetTop = 0, height = innerHeight } = visualViewport ?? {};
  return y - offsetTop > height / 2;
}
