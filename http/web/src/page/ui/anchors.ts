// Measures a reader's place from the elements that have `data-place`, whose value names them.
// A distance from the top would not do, as what is above may change height.

/** Such an element, and how far down the screen or the list's window it was. */
export interface Anchor {
  name: string;
  top: number;
}

export function placesIn(root: ParentNode): HTMLElement[] {
  return [...root.querySelectorAll<HTMLElement>("[data-place]")];
}

export function elementAt(root: ParentNode, { name }: Anchor): Element | null {
  return root.querySelector(`[data-place="${CSS.escape(name)}"]`);
}

/** The last that starts above `windowTop`, and those after it. */
export function anchorsIn(root: ParentNode, windowTop: number, count: number): Anchor[] {
  const all = placesIn(root);
  const topOf = (at: number) => (all[at] as HTMLElement).getBoundingClientRect().top - windowTop;
  let [low, high] = [0, all.length - 1]; // They are in order of their tops.
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (topOf(middle) <= 0) low = middle;
    else high = middle - 1;
  }
  return all
    .slice(low, low + count)
    .map((element, at) => ({ name: element.dataset.place ?? "", top: topOf(low + at) }));
}

/** How far the first anchor that still exists is from where it was, if any does. */
export function driftOf(root: ParentNode, windowTop: number, anchors: Anchor[]) {
  for (const anchor of anchors) {
    const element = elementAt(root, anchor);
    if (element) return element.getBoundingClientRect().top - windowTop - anchor.top;
  }
  return undefined;
}
