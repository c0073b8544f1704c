// Attributes that crook changed, which the page still reads as it wrote them. Hydration compares
// them with what it would have rendered, and an editor saves them.
import { aroundProperty } from "./patching";

interface Change {
  written: string | null;
  actual: string | null;
}

/** The relay's list of what it changed in a tag. Each old value is under `data-crook-NAME`. */
export const MARK = "data-crook";

const { getAttribute, setAttribute } = Element.prototype;
const outerHtml = Object.getOwnPropertyDescriptor(Element.prototype, "outerHTML")?.get;
const changes = new WeakMap<Element, Map<string, Change>>();
let anyChanged = false;

export function actual(element: Element, name: string) {
  return getAttribute.call(element, name);
}

export function setActual(element: Element, name: string, value: string) {
  setAttribute.call(element, name, value);
}

/** Note that the attribute's present value stands for this one. */
export function standsFor(element: Element, name: string, written: string | null) {
  anyChanged = true;
  const known = changes.get(element) ?? new Map<string, Change>();
  changes.set(element, known.set(name, { written, actual: actual(element, name) }));
}

/** Give an attribute a value that stands for its present one. */
export function change(element: Element, name: string, value: string) {
  const before = actual(element, name);
  setActual(element, name, value);
  standsFor(element, name, before);
}

/** What the page wrote, if crook changed it and the page has not changed it since. */
export function written(element: Element, name: string): string | null | undefined {
  const change = changes.get(element)?.get(name);
  return change && change.actual === actual(element, name) ? change.written : undefined;
}

/** Take in what the relay changed in this element's tag, and leave no trace of it. */
export function adoptMarks(element: Element) {
  for (const name of actual(element, MARK)?.split(" ") ?? []) {
    standsFor(element, name, actual(element, `${MARK}-${name}`));
    element.removeAttribute(`${MARK}-${name}`);
  }
  element.removeAttribute(MARK);
}

/** Undo crook's change to an attribute, on the element itself or on a copy of it. */
export function restore(element: Element, name: string, on = element) {
  const before = written(element, name);
  if (before === null) on.removeAttribute(name);
  else if (before !== undefined) setActual(on, name, before);
}

/** Whether crook changed an attribute of this element. */
export function isChanged(element: Element) {
  return changes.has(element);
}

export function hideChanges() {
  for (const name of ["innerHTML", "outerHTML"] as const) {
    aroundProperty(Element.prototype, name, {
      get: (html, element) => (anyChanged ? asWritten(html, element) : html),
    });
  }
  Element.prototype.getAttribute = new Proxy(getAttribute, {
    apply(target, element, parameters) {
      const name = changes.has(element) && String(parameters[0]).toLowerCase();
      const before = name ? written(element, name) : undefined;
      return before === undefined ? Reflect.apply(target, element, parameters) : before;
    },
  });
}

/** An element's markup, with each start tag that crook changed as it was written. */
function asWritten(html: string, root: Element) {
  const changed = [root, ...root.querySelectorAll("*")].filter(isChanged);
  if (!changed.length) return html;
  const inert = document.implementation.createHTMLDocument(); // Its elements load nothing.
  const startTag = (copy: Element) => outerHtml?.call(copy).replace(/<\/[^<>]+>$/, "") ?? "";
  let [restored, from] = ["", 0];
  for (const element of changed) {
    const copy = inert.importNode(element);
    const tag = startTag(copy);
    const at = html.indexOf(tag, from);
    if (at < 0) continue; // The root's own, which innerHTML leaves out.
    for (const name of changes.get(element)?.keys() ?? []) restore(element, name, copy);
    restored += html.slice(from, at) + startTag(copy);
    from = at + tag.length;
  }
  return restored + html.slice(from);
}
