// What an agent needs to know about a picked element.
import type { Selection, SourceLocation } from "../wire";
import { EVENTS } from "./events";
import { boxOf, pathOf, selectorOf } from "./paths";

const SOURCE_DEADLINE = 5000;
const MAX_TEXT = 300;
const STYLES =
  "display position color background-color font-family font-size font-weight line-height padding margin gap border border-radius".split(
    " ",
  );
const ATTRIBUTES = ["id", "name", "type", "href", "alt", "placeholder", "data-testid"];

export function surroundings(): Pick<Selection, "pageUrl" | "viewport"> {
  const viewport = {
    width: innerWidth,
    height: innerHeight,
    dpr: devicePixelRatio,
    scrollX,
    scrollY,
  };
  return { pageUrl: location.href, viewport };
}

export function styleOf(element: Element, property: string): string {
  return getComputedStyle(element).getPropertyValue(property);
}

function words(element?: Element): string {
  return (element?.textContent ?? "").replace(/\s+/g, " ").trim().slice(0, MAX_TEXT);
}

export function sourceOf(element: Element): Promise<SourceLocation | undefined> {
  return new Promise((done) => {
    const signal = AbortSignal.timeout(SOURCE_DEADLINE);
    signal.onabort = () => done(undefined);
    const onAnswer = (event: Event) => done(JSON.parse((event as CustomEvent).detail) ?? undefined);
    document.addEventListener(EVENTS.located, onAnswer, { once: true, signal });
    document.dispatchEvent(
      new CustomEvent(EVENTS.locate, { detail: JSON.stringify(pathOf(element)) }),
    );
  });
}

/** Never a field's value: it may be a password. */
export function describe(element: Element): Selection {
  const owner = element.ownerDocument;
  const frame = owner === document ? null : owner.defaultView?.frameElement;
  const heading = [...owner.querySelectorAll("h1, h2, h3, h4")].findLast(
    (other) => other.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const present = ATTRIBUTES.filter((name) => element.hasAttribute(name));
  return {
    kind: "element",
    comment: "",
    box: boxOf(element),
    ...surroundings(),
    tag: element.localName,
    selector: selectorOf(element),
    path: pathOf(element),
    frame: frame ? { selector: selectorOf(frame), url: owner.URL } : undefined,
    classes: [...element.classList],
    text: words(element),
    styles: Object.fromEntries(STYLES.map((property) => [property, styleOf(element, property)])),
    context: {
      role: element.getAttribute("role") ?? undefined,
      accessibleName: element.getAttribute("aria-label") ?? undefined,
      nearestHeading: words(heading) || undefined,
      disabled: element.matches(":disabled"),
      attributes: Object.fromEntries(
        present.map((name) => [name, element.getAttribute(name) ?? ""]),
      ),
    },
  };
}
