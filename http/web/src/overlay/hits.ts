// What the person sees at a point, which is not always what a click there would reach.
import { type Spot, viewportOf } from "./geometry";
import { innerDocument, ownTextsOf, type Root } from "./paths";

/** In a layer, `!important` beats the page's own. */
const HITTABLE = "@layer crook { * { pointer-events: auto !important } }";
const PICTURES = "img, video, audio, canvas, iframe, embed, object, input, textarea, select, svg *";
const CLEAR = /^transparent$|^rgba\(.*, 0\)$|\/ 0\)$/;
const PARTS = ["::before", "::after"];
const LARGEST_ICON = 48;

/** Runs `look` while `pointer-events: none` and `inert` hide nothing from a hit test. */
function revealing<T>(root: Root, look: () => T): T {
  const view = (root.ownerDocument ?? root).defaultView;
  if (!view) return look();
  const sheet = new view.CSSStyleSheet();
  sheet.replaceSync(HITTABLE);
  const inert = [...root.querySelectorAll("[inert]")];
  const sheets = [...root.adoptedStyleSheets];
  root.adoptedStyleSheets = [...sheets, sheet];
  for (const element of inert) element.removeAttribute("inert");
  try {
    return look();
  } finally {
    root.adoptedStyleSheets = sheets;
    for (const element of inert) element.setAttribute("inert", "");
  }
}

function hasPaint({ backgroundColor, backgroundImage, borderWidth }: CSSStyleDeclaration): boolean {
  return !CLEAR.test(backgroundColor) || backgroundImage !== "none" || borderWidth !== "0px";
}

/** Whether it is at a spot only by a clear `::after`, as a link that is stretched over its card is. */
function isStretchedTo(element: Element, { x, y }: Spot): boolean {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  if (left <= x && x <= right && top <= y && y <= bottom) return false;
  const parts = PARTS.map((part) => getComputedStyle(element, part));
  const made = parts.filter(({ content }) => content !== "none");
  return made.length > 0 && made.every((part) => part.content === '""' && !hasPaint(part));
}

/** Whether it draws anything of its own. Backdrops and the containers of toasts often do not. */
function isPainted(element: Element): boolean {
  if (element.checkVisibility?.({ checkOpacity: true }) === false) return false;
  return (
    element.matches(PICTURES) ||
    ownTextsOf(element).length > 0 ||
    hasPaint(getComputedStyle(element)) ||
    PARTS.some((part) => /^".+"/.test(getComputedStyle(element, part).content))
  );
}

/** A gradient, a texture or a sheet of confetti, which is laid over things to be seen through. */
function isVeil(element: Element): boolean {
  const { width, height } = element.getBoundingClientRect();
  const isVast = width * height > (innerWidth * innerHeight) / 2;
  return isVast || !(element.matches(PICTURES) || element.textContent?.trim());
}

/** Chooses from all that is at a spot, topmost first. A click there could reach `clickable`. */
function chooseFrom(stack: Element[], clickable: Element[], spot: Spot): Element | null {
  const shows = (element: Element): boolean => {
    const { shadowRoot } = element;
    const inside = shadowRoot?.elementsFromPoint(spot.x, spot.y) ?? [];
    return isPainted(element) || inside.some((e) => e.getRootNode() === shadowRoot && shows(e));
  };
  const painted = stack.filter(shows).find((element, at, shown) => {
    const isOverAnother = shown.slice(at + 1).some((other) => !other.contains(element));
    return clickable.includes(element) || !isOverAnother || !isVeil(element);
  });
  // The space between a list's items is the list's, though only what is behind it has a colour.
  const isItsSpace = (element: Element) =>
    clickable.includes(element) && (!painted || painted.contains(element));
  return stack.find((element) => element === painted || isItsSpace(element)) ?? stack[0] ?? null;
}

/** An icon is one thing, and a chart is many. */
function wholeIcon(element: Element): Element {
  const svg = element.closest("svg");
  const { width, height } = svg?.getBoundingClientRect() ?? {};
  return svg && Math.max(width ?? 0, height ?? 0) <= LARGEST_ICON ? svg : element;
}

/** The elements of `root` that are seen at these spots. `skip` is the overlay. */
function seenIn(root: Root, frame: Element | null, spots: Spot[], skip: Element) {
  const { x, y, scale } = viewportOf(frame);
  const local = spots.map((spot) => ({ x: (spot.x - x) / scale, y: (spot.y - y) / scale }));
  const stackAt = (spot: Spot) =>
    root
      .elementsFromPoint(spot.x, spot.y)
      .filter((element) => element !== skip && element.getRootNode() === root)
      .filter((element) => !isStretchedTo(element, spot));
  const clickable = local.map(stackAt);
  const seen = revealing(root, () =>
    local.map((spot, at) => chooseFrom(stackAt(spot), clickable[at] ?? [], spot)),
  );
  for (const outer of new Set(seen)) {
    const inner = outer && (innerDocument(outer) ?? outer.shadowRoot);
    if (!inner) continue;
    const within = seenIn(inner, outer.shadowRoot ? frame : outer, spots, skip);
    for (const [at, element] of within.entries())
      if (element && seen[at] === outer) seen[at] = element;
  }
  return seen;
}

export function elementsAt(spots: Spot[], skip: Element): (Element | null)[] {
  return seenIn(document, null, spots, skip).map((element) => element && wholeIcon(element));
}

export function elementAt(spot: Spot, skip: Element): Element | null {
  return elementsAt([spot], skip)[0] ?? null;
}
