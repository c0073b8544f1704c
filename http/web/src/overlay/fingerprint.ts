// Knowing an element again after the page was edited and reloaded.
//
// A path is not enough: when an element is removed, or one is put before it, a sibling takes its
// place. Nor is its text, which the edit may have been about. So an element is looked for by what
// it says, and failing that among those that say something that nothing said before.
import { hash } from "../hash";
import type { Fingerprint, Selection } from "../wire";
import { childrenOf, type Root, resolve, rootAt, select, selectorOf } from "./paths";

const LABELS = ["aria-label", "alt", "title", "placeholder", "href", "src", "type"];
const KEYS = ["id", "data-testid", "name"];
/** Ids such as `item-3` and `:r1:` pass to a neighbour when a list changes. */
const COUNTED = /\d|[:«_]r.{1,4}[:»_]/i;
const WORD = /[\p{L}\p{N}]+/gu;
const NUMBER = /^\p{N}+$/u;
const MAX_OTHERS = 200;
const MAX_TEXT = 300;

/** How much each sign counts towards an edited element's being the same one. */
const WEIGHTS = {
  key: 4,
  askedText: 3,
  words: 2.5,
  wordsNearby: 4,
  place: 2,
  neighbour: 1,
  edge: 0.5,
  classes: 0.5,
};
const ENOUGH = 2.5;

export type Sought = Pick<Selection, "path" | "fingerprint" | "tag" | "text" | "textChange">;

export function textOf(element?: Element | null): string {
  return (element?.textContent ?? "").replace(/\s+/g, " ").trim();
}

function wordsOf(element: Element): string[] {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  let text = "";
  while (text.length < MAX_TEXT && walker.nextNode())
    text = `${text} ${walker.currentNode.nodeValue?.trim()}`.trim();
  return text.slice(0, MAX_TEXT).toLowerCase().match(WORD) ?? [];
}

/**
 * Without those that its neighbours have too, as every row of a list has its "Delete". Numbers count
 * only where there is nothing else, because a numbered step leaves its number to the next.
 */
function ownWordsOf(element: Element): string[] {
  const neighbours = [element.previousElementSibling, element.nextElementSibling];
  const shared = new Set(neighbours.flatMap((one) => (one ? wordsOf(one) : [])));
  const own = [...new Set(wordsOf(element))].filter((word) => !shared.has(word));
  return own.every((word) => NUMBER.test(word)) ? own : own.filter((word) => !NUMBER.test(word));
}

/** The share of their words that two lists have in common. */
function likeness(these: string[], those: string[]): number {
  const shared = these.filter((word) => those.includes(word)).length;
  return shared && (2 * shared) / (these.length + those.length);
}

function parentIn(root: Root, { selector }: Fingerprint): Element | null {
  return selector.includes(" > ") ? select(root, selector.replace(/ > [^>]+$/, "")) : null;
}

function withTag(root: ParentNode, tag: string): Element[] {
  return [...root.querySelectorAll(CSS.escape(tag))];
}

function siblingsOf(element: Element): Element[] {
  return childrenOf(element.parentNode).filter(
    (child) => !child.matches("crook-overlay, script, style"),
  );
}

/** One look at the page as it is now. It remembers what it has read, so do not keep it. */
export class Survey {
  private contents = new Map<Element, string>();

  /** A hash of what an element says, or of how it looks if it says nothing. */
  private contentOf(element?: Element): string {
    if (!element) return "";
    let content = this.contents.get(element);
    if (content === undefined) {
      const picture = () => element.querySelector("img, path, use")?.cloneNode() as Element | null;
      const said = textOf(element) || `${element.getAttribute("class")} ${picture()?.outerHTML}`;
      content = hash([said, ...LABELS.map((name) => element.getAttribute(name))].join("\n"), 36);
      this.contents.set(element, content);
    }
    return content;
  }

  private saying(content: string, elements: Element[]): Element[] {
    return elements.filter((element) => this.contentOf(element) === content);
  }

  private isUniqueIn(root: ParentNode, element: Element): boolean {
    return this.saying(this.contentOf(element), withTag(root, element.localName)).length === 1;
  }

  /** What the nearest ancestor that says more than the element says. */
  private rowOf(element: Element): string {
    let row = element.parentElement;
    while (row && textOf(row) === textOf(element)) row = row.parentElement;
    return this.contentOf(row ?? undefined);
  }

  /** What the rest of `alike` say, as far as they are near. */
  private othersOf(element: Element, alike: Element[]): string[] {
    const from = Math.max(0, alike.indexOf(element) - MAX_OTHERS / 2);
    const others = alike.filter((other) => other !== element).slice(from, from + MAX_OTHERS);
    return others.map((other) => this.contentOf(other));
  }

  /** Those that say something which the `others` of a fingerprint do not account for. */
  private newAmong(alike: Element[], others: string[]): Set<Element> {
    const surplus = new Map<string, number>();
    const count = (content: string, by: number) =>
      surplus.set(content, (surplus.get(content) ?? 0) + by);
    for (const element of alike) count(this.contentOf(element), 1);
    for (const content of others) count(content, -1);
    return new Set(alike.filter((element) => (surplus.get(this.contentOf(element)) ?? 0) > 0));
  }

  private placeOf(element: Element): Pick<Fingerprint, "siblings" | "before" | "after"> {
    const siblings = siblingsOf(element);
    const at = siblings.indexOf(element);
    const [before, after] = [this.contentOf(siblings[at - 1]), this.contentOf(siblings[at + 1])];
    return { siblings: siblings.length, before, after };
  }

  fingerprintOf(element: Element): Fingerprint {
    const root = element.getRootNode() as Root;
    // One of many "Delete" buttons is known by its row.
    let anchor = element;
    while (anchor.parentElement && !this.isUniqueIn(root, anchor)) anchor = anchor.parentElement;
    const alike = withTag(root, anchor.localName);
    const keys = KEYS.flatMap((name) => {
      const value = anchor.getAttribute(name);
      const holders = alike.filter((other) => other.getAttribute(name) === value);
      return value && !COUNTED.test(value) && holders.length === 1 ? [[name, value]] : [];
    });
    const inside = withTag(anchor, element.localName);
    return {
      tag: anchor.localName,
      selector: selectorOf(anchor),
      content: this.contentOf(anchor),
      keys: Object.fromEntries(keys),
      words: ownWordsOf(anchor).join(" "),
      classes: anchor.getAttribute("class") ?? "",
      ...this.placeOf(anchor),
      row: this.rowOf(anchor),
      others: this.othersOf(anchor, alike),
      inside:
        anchor === element
          ? undefined
          : {
              tag: element.localName,
              index: inside.indexOf(element),
              count: inside.length,
              content: this.isUniqueIn(anchor, element) ? this.contentOf(element) : "",
              others: this.othersOf(element, inside),
            },
    };
  }

  /** The same element, or null if it is gone or cannot be told from another. */
  findAgain({ path = [], fingerprint, tag, text = "", textChange }: Sought): Element | null {
    if (!fingerprint) {
      // Picked by an older overlay, which kept only this much.
      const element = resolve(path);
      const isSame = element?.localName === tag && textOf(element).slice(0, MAX_TEXT) === text;
      return isSame ? element : null;
    }
    const root = rootAt(path);
    const anchor = root && this.findAnchor(root, fingerprint, textChange?.to.trim());
    const { inside } = fingerprint;
    if (!anchor || !inside) return anchor;
    const candidates = withTag(anchor, inside.tag);
    const same = this.saying(inside.content, candidates);
    if (same.length === 1) return same[0] ?? null;
    const inItsPlace = candidates.length === inside.count && candidates[inside.index];
    const edited = this.newAmong(candidates, inside.others ?? []);
    return inItsPlace && edited.has(inItsPlace) ? inItsPlace : null;
  }

  private findAnchor(root: Root, print: Fingerprint, askedText?: string): Element | null {
    const alike = withTag(root, print.tag);
    const inItsPlace = select(root, print.selector);
    const parent = parentIn(root, print);
    const hasKey = (element: Element) =>
      Object.entries(print.keys).some(([name, value]) => element.getAttribute(name) === value);

    const score = (element: Element) => {
      const place = this.placeOf(element);
      const side = (name: "before" | "after") =>
        place[name] !== print[name] ? 0 : print[name] ? WEIGHTS.neighbour : WEIGHTS.edge;
      const words = likeness(ownWordsOf(element), print.words.split(" "));
      return (
        WEIGHTS.key * Number(hasKey(element)) +
        WEIGHTS.askedText * Number(textOf(element) === askedText) +
        (element.parentElement === parent ? WEIGHTS.wordsNearby : WEIGHTS.words) * words +
        WEIGHTS.place * Number(element === inItsPlace && place.siblings === print.siblings) +
        WEIGHTS.classes * Number((element.getAttribute("class") ?? "") === print.classes) +
        side("before") +
        side("after")
      );
    };
    const best = (elements: Element[], least: number) => {
      const [first, second] = elements
        .map((element) => ({ element, score: score(element) }))
        .sort((one, other) => other.score - one.score);
      return first && first.score >= least && first.score !== second?.score ? first.element : null;
    };

    const unchanged = this.saying(print.content, alike);
    // It may have been given twins, as the button of a list's only row is by a second row.
    const inItsRow = unchanged.filter((element) => this.rowOf(element) === print.row);
    if (unchanged.length) return best(inItsRow.length ? inItsRow : unchanged, 0);
    const fresh = this.newAmong(alike, print.others);
    // Those that were too far off to be among the others would all seem new.
    const isNear = (element: Element) =>
      print.others.length < MAX_OTHERS || element.parentElement === parent;
    const edited = alike.filter(
      (element) => hasKey(element) || (fresh.has(element) && isNear(element)),
    );
    return best(edited, ENOUGH) ?? this.findRetagged(root, print);
  }

  /** A heading that changed its level, say: the same words between the same neighbours. */
  private findRetagged(root: Root, print: Fingerprint): Element | null {
    const parent = parentIn(root, print);
    const candidates = parent ? childrenOf(parent) : [select(root, print.selector)];
    const found = candidates.find((element) => {
      if (!element || !print.words || ownWordsOf(element).join(" ") !== print.words) return false;
      const { siblings, before, after } = this.placeOf(element);
      return siblings === print.siblings && before === print.before && after === print.after;
    });
    return found ?? null;
  }
}
