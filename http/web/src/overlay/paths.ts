// Finding elements, and finding them again, through open shadow roots and same-origin frames.

export type Root = Document | ShadowRoot;

export const SHADOW = "::shadow";
export const FRAME = "::frame";

/** Not `instanceof`: each frame has its own classes. */
export function innerDocument(element: Element): Document | null {
  return element.localName === "iframe" ? (element as HTMLIFrameElement).contentDocument : null;
}

export function frameOf(element: Element): Element | null {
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

/** Not `children`, which a form gives to its field of that name. */
export function childrenOf(parent?: Node | null): Element[] {
  return [...(parent?.childNodes ?? [])].filter(
    (node): node is Element => node.nodeType === Node.ELEMENT_NODE,
  );
}

/** What to measure an element by. With `display: contents`, only what is in it has a box. */
export function extentOf(element: Element): Element | Range {
  if (element.getClientRects().length || getComputedStyle(element).display !== "contents")
    return element;
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(element);
  return range;
}

export function isRendered(element: Element | null | undefined): element is Element {
  return Boolean(element?.isConnected && extentOf(element).getClientRects().length);
}

export function childOf(element: Element): Element | null {
  const inside = [
    innerDocument(element)?.body,
    ...childrenOf(element.shadowRoot),
    ...childrenOf(element),
  ];
  return inside.find(isRendered) ?? null;
}

export function siblingOf(element: Element, step: "previous" | "next"): Element | null {
  const sibling = element[`${step}ElementSibling`];
  if (!sibling) return null;
  return isRendered(sibling) ? sibling : siblingOf(sibling, step);
}

/** The text nodes directly in an element that are more than white space. */
export function ownTextsOf(element: Element): Node[] {
  return [...element.childNodes].filter(
    (node) => node.nodeType === Node.TEXT_NODE && node.nodeValue?.trim(),
  );
}

/** An element and those that it is drawn inside, innermost first. */
export function lineageOf(element: Element): Element[] {
  const parent = element.assignedSlot ?? parentOf(element);
  return [element, ...(parent ? lineageOf(parent) : [])];
}

/** A document, and the open shadow roots in it but that of `skip`. */
export function rootsOf(root: Root, skip?: Element): Root[] {
  const roots = [root];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT);
  while (walker.nextNode()) {
    const element = walker.currentNode as Element;
    if (element.shadowRoot && element !== skip) roots.push(...rootsOf(element.shadowRoot));
  }
  return roots;
}

/** Every frame, embedded document and player with the browser's controls, at any depth. */
export function embedsIn(owner: Document): Element[] {
  return rootsOf(owner)
    .flatMap((root) => [
      ...root.querySelectorAll("iframe, embed, object, :is(video, audio)[controls]"),
    ])
    .flatMap((embed) => {
      const inner = innerDocument(embed);
      return [embed, ...(inner ? embedsIn(inner) : [])];
    });
}

/** Within the element's own document or shadow root. */
export function selectorOf(element: Element): string {
  const byId = `#${CSS.escape(element.id)}`;
  const root = element.getRootNode() as ParentNode;
  if (element.id && root.querySelectorAll(byId).length === 1) return byId;
  const name = CSS.escape(element.localName);
  const alike = childrenOf(element.parentNode).filter(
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

/** The document or shadow root in which a path's last step is taken. */
export function rootAt(path: string[]): Root | null {
  if (path.length < 3) return document;
  const outer = resolve(path.slice(0, -2));
  return outer && (path.at(-2) === SHADOW ? outer.shadowRoot : innerDocument(outer));
}

export function select(root: Root | null, selector = ""): Element | null {
  try {
    return root?.querySelector(selector) ?? null;
  } catch {
    return null; // A selector that was too long to keep is cut short.
  }
}

/** Whatever is at this path now. `findAgain` knows whether it is the same element. */
export function resolve(path: string[]): Element | null {
  return select(rootAt(path), path.at(-1));
}
