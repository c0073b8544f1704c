// Finding elements, and finding them again, through open shadow roots and same-origin frames.
import type { Box } from "../wire";

export const SHADOW = "::shadow";
export const FRAME = "::frame";

/** Not `instanceof`: each frame has its own classes. */
function innerDocument(element: Element): Document | null {
  return element.localName === "iframe" ? (element as HTMLIFrameElement).contentDocument : null;
}

function frameOf(element: Element): Element | null {
  return element.ownerDocument === document
    ? null
    : (element.ownerDocument.defaultView?.frameElement ?? null);
}

function hostOf(element: Element): Element | null {
  return (element.getRootNode() as ShadowRoot).host ?? null;
}

export function parentOf(element: Element): Element | null {
  return element.parentElement ?? hostOf(element) ?? frameOf(element);
}

export function childOf(element: Element): Element | null {
  const inside = [
    innerDocument(element)?.body,
    ...(element.shadowRoot?.children ?? []),
    ...element.children,
  ];
  return inside.find((child) => child?.getClientRects().length) ?? null;
}

export function siblingOf(element: Element, step: "previous" | "next"): Element | null {
  const sibling = element[`${step}ElementSibling`];
  return sibling && !sibling.getClientRects().length ? siblingOf(sibling, step) : sibling;
}

/** In the top page's viewport. */
export function boxOf(element: Element): Box {
  const { x, y, width, height } = element.getBoundingClientRect();
  const frame = frameOf(element);
  const origin = frame ? boxOf(frame) : { x: 0, y: 0 };
  return {
    x: x + origin.x + (frame?.clientLeft ?? 0),
    y: y + origin.y + (frame?.clientTop ?? 0),
    width,
    height,
  };
}

export function elementAt(
  x: number,
  y: number,
  skip: Element,
  root: Document | ShadowRoot = document,
): Element | null {
  const found = root
    .elementsFromPoint(x, y)
    .find((element) => element !== skip && element.getRootNode() === root);
  if (!found) return null;
  const inner = innerDocument(found);
  if (inner) {
    const { left, top } = found.getBoundingClientRect();
    return elementAt(x - left - found.clientLeft, y - top - found.clientTop, skip, inner) ?? found;
  }
  return (found.shadowRoot && elementAt(x, y, skip, found.shadowRoot)) ?? found;
}

/** Within the element's own document or shadow root. */
export function selectorOf(element: Element): string {
  const byId = `#${CSS.escape(element.id)}`;
  const root = element.getRootNode() as ParentNode;
  if (element.id && root.querySelectorAll(byId).length === 1) return byId;
  const name = CSS.escape(element.localName);
  const alike = [...(element.parentNode?.children ?? [])].filter(
    (other) => other.localName === element.localName,
  );
  const step = alike.length > 1 ? `${name}:nth-of-type(${alike.indexOf(element) + 1})` : name;
  if (element.parentElement) return `${selectorOf(element.parentElement)} > ${step}`;
  return hostOf(element) ? `:host > ${step}` : step;
}

export function pathOf(element: Element): string[] {
  const host = hostOf(element);
  const outer = host ?? frameOf(element);
  return [...(outer ? [...pathOf(outer), host ? SHADOW : FRAME] : []), selectorOf(element)];
}

export function resolve(path: string[]): Element | null {
  let root: ParentNode | null = document;
  let element = null as Element | null;
  for (const step of path) {
    if (step === SHADOW) root = element?.shadowRoot ?? null;
    else if (step === FRAME) root = element && innerDocument(element);
    else element = root?.querySelector(step) ?? null;
  }
  return element;
}
