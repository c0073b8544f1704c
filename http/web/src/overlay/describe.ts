// What an agent needs to know about a picked element.
import { newKey } from "../requestKeys";
import type { CoveredElement, Selection } from "../wire";
import { EVENTS } from "./events";
import { Survey, textOf } from "./fingerprint";
import { boxOf } from "./geometry";
import { pathOf, selectorOf } from "./paths";
import type { Origin } from "./sources";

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
  return [...textOf(element).slice(0, 2 * MAX_TEXT)].slice(0, MAX_TEXT).join("");
}

/** Asks the probe where these are written. Answers come in any order, so each names its question. */
export function askOrigins(elements: Element[]): Promise<Origin[]> {
  return new Promise((done) => {
    const id = newKey();
    const signal = AbortSignal.timeout(SOURCE_DEADLINE);
    signal.onabort = () => done([]);
    function onAnswer(event: Event) {
      const answer = JSON.parse((event as CustomEvent).detail);
      if (answer?.id !== id) return;
      // The page can answer too, and must not get to set a comment.
      done(answer.origins.map(({ source, usedAt }: Origin) => ({ source, usedAt })));
    }
    document.addEventListener(EVENTS.located, onAnswer, { signal });
    const detail = JSON.stringify({ id, paths: elements.map(pathOf) });
    document.dispatchEvent(new CustomEvent(EVENTS.locate, { detail }));
  });
}

/** Enough to name an element, and to find it again. */
export function identify(element: Element, survey = new Survey()): CoveredElement {
  return {
    box: boxOf(element),
    tag: element.localName,
    selector: selectorOf(element),
    path: pathOf(element),
    text: words(element),
    fingerprint: survey.fingerprintOf(element),
  };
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
    ...identify(element),
    ...surroundings(),
    frame: frame ? { selector: selectorOf(frame), url: owner.URL } : undefined,
    classes: [...element.classList],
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
