import DOMPurify from "dompurify";
import { Marked } from "marked";
import { markMentions, useLinked } from "./Linked";
import type { Mentions } from "./links";
import { linkTarget } from "./mentions";

const asText = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const cellsIn = (row: string) =>
  row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/).length;

// An agent's HTML is shown as it was written, and its images are not fetched. So is whatever
// Markdown would drop: a link's definition, and a table with more cells than headings.
const markdown = new Marked({
  breaks: true,
  renderer: {
    html: ({ text }) => asText(text),
    image: ({ text }) => asText(`[image: ${text}]`),
    def: ({ raw }) => `<p>${asText(raw)}</p>`,
    table: ({ raw, header }) =>
      raw.split("\n").some((row) => cellsIn(row) > header.length) && `<pre>${asText(raw)}</pre>`,
    checkbox: ({ checked }) => `<span data-tick="${checked ? "completed" : "pending"}"></span>`,
    link({ href, tokens }) {
      return `<a data-target="${asText(href)}">${this.parser.parseInline(tokens)}</a>`;
    },
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "p br hr h1 h2 h3 h4 h5 h6 a span strong em del code pre blockquote ul ol li table thead tbody tr th td".split(
      " ",
    ),
  ALLOWED_ATTR: ["start"],
  ALLOWED_URI_REGEXP: /^\d+$/,
};

function drawTick(tick: HTMLElement, isDone: boolean) {
  tick.setAttribute("role", "img");
  tick.setAttribute("aria-label", isDone ? "Done" : "Not done");
  tick.closest("li")?.classList.add("ticked");
}

/** A link to crook's machine becomes a mention, and any other opens in a new tab. */
function prepareLinks(body: ParentNode, mentions: Mentions) {
  for (const link of body.querySelectorAll("a")) {
    const target = link.dataset.target ?? "";
    const mention = linkTarget(target);
    delete link.dataset.target;
    if (mention) mentions.set(link, mention);
    else if (/^(https?:|mailto:)/i.test(target))
      Object.assign(link, { href: target, target: "_blank", rel: "noreferrer" });
  }
}

export function Markdown({ text }: { text: string }) {
  const body = useLinked<HTMLDivElement>(
    (element, mentions) => {
      const html = markdown.parse(text, { async: false });
      const safe = DOMPurify.sanitize(html, { ...ALLOWED, RETURN_DOM_FRAGMENT: true });
      if (!safe) return;
      element.replaceChildren(safe);
      for (const tick of element.querySelectorAll<HTMLElement>("[data-tick]"))
        drawTick(tick, tick.dataset.tick === "completed");
      // These scroll sideways, which a keyboard can do only once it is in them.
      for (const wide of element.querySelectorAll<HTMLElement>("pre, table")) wide.tabIndex = 0;
      prepareLinks(element, mentions);
      markMentions(element, mentions);
    },
    [text],
  );
  return <div class="markdown linked" ref={body} />;
}
