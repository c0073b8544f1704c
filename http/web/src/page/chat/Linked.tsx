// Text in which paths and addresses are links. It is made by hand, as Markdown's is.
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import { LinksContext, type Mentions } from "./links";
import { type Mention, mentionsIn, pathWithSpaces } from "./mentions";

const MOST_MENTIONS = 500;
const LONGEST_WORD = 2000;

function textsIn(root: Node): Text[] {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const nodes: Text[] = [];
  while (walker.nextNode()) nodes.push(walker.currentNode as Text);
  return nodes;
}

/** WebKit freezes as it wraps one huge word, such as base64 or minified code. */
function breakLongWords(root: Node) {
  for (const node of textsIn(root)) {
    if (node.length <= LONGEST_WORD) continue;
    const pieces: (string | Node)[] = [];
    let from = 0;
    for (const { 0: word, index } of node.data.matchAll(
      new RegExp(`\\S{1,${LONGEST_WORD}}`, "gu"),
    )) {
      if (word.length < LONGEST_WORD) continue;
      pieces.push(node.data.slice(from, index + word.length), document.createElement("wbr"));
      from = index + word.length;
    }
    if (pieces.length) node.replaceWith(...pieces, node.data.slice(from));
  }
}

/** Puts an `<a>` around each mention that is not in a link already. */
export function markMentions(root: Node, mentions: Mentions) {
  for (const node of textsIn(root)) {
    if (node.parentElement?.closest("a")) continue;
    const text = node.data;
    const whole = node.parentElement?.matches(":not(pre) > code") && pathWithSpaces(text);
    const pieces: (string | Node)[] = [];
    let from = 0;
    for (const found of whole ? [{ at: 0, end: text.length, ...whole }] : mentionsIn(text)) {
      if (mentions.size >= MOST_MENTIONS) break;
      pieces.push(text.slice(from, found.at), linkFor(text.slice(found.at, found.end), found));
      from = found.end;
    }
    if (pieces.length) node.replaceWith(...pieces, text.slice(from));
  }

  function linkFor(words: string, mention: Mention) {
    const link = Object.assign(document.createElement("a"), { textContent: words });
    mentions.set(link, mention);
    return link;
  }
}

/** Gives the ref of an element that `fill` fills, again whenever an input changes. */
export function useLinked<Filled extends HTMLElement>(
  fill: (element: Filled, mentions: Mentions) => void,
  inputs: unknown[],
) {
  const element = useRef<Filled>(null);
  const links = useContext(LinksContext);
  useLayoutEffect(() => {
    const mentions: Mentions = new Map();
    if (!element.current) return;
    fill(element.current, mentions);
    breakLongWords(element.current);
    return mentions.size ? links?.add(element.current, mentions) : undefined;
  }, [links, ...inputs]);
  return element;
}

export function Linked({ text }: { text: string }) {
  const ref = useLinked<HTMLSpanElement>(
    (element, mentions) => {
      element.textContent = text;
      markMentions(element, mentions);
    },
    [text],
  );
  return <span class="linked" ref={ref} />;
}

/** A path that is known to be one, whatever characters it has. */
export function FileLink({ path, line }: { path: string; line?: number }) {
  const ref = useLinked<HTMLParagraphElement>(
    (element, mentions) => {
      const link = Object.assign(document.createElement("a"), { textContent: path });
      element.replaceChildren(link);
      mentions.set(link, { path, line });
    },
    [path, line],
  );
  return <p class="linked file-link" ref={ref} />;
}
