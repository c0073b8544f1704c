// Attributes that crook changed, which the page still reads as it wrote them. Hydration compares
// them with what it would have rendered.

interface Change {
  written: string | null;
  actual: string | null;
}

/** The relay's list of what it changed in a tag. Each old value is under `data-crook-NAME`. */
export const MARK = "data-crook";

const { getAttribute, setAttribute } = Element.prototype;
const changes = new WeakMap<Element, Map<string, Change>>();

export function actual(element: Element, name: string) {
  return getAttribute.call(element, name);
}

export function setActual(element: Element, name: string, value: string) {
  setAttribute.call(element, name, value);
}

/** Note that the attribute's present value stands for this one. */
export function standsFor(element: Element, name: string, written: string | null) {
  const known = changes.get(element) ?? new Map<string, Change>();
  changes.set(element, known.set(name, { written, actual: actual(element, name) }));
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

export function hideChanges() {
  Element.prototype.getAttribute = new Proxy(getAttribute, {
    apply(target, element, parameters) {
      const name = changes.has(element) && String(parameters[0]).toLowerCase();
      const before = name ? written(element, name) : undefined;
      return before === undefined ? Reflect.apply(target, element, parameters) : before;
    },
  });
}
