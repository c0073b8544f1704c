import DOMPurify from "dompurify";
import { Marked } from "marked";
import { markMentions, useLinked } from "./Linked";
import type { Mentions } from "./links";
import { linkTarget } from "./mentions";

const asText = (text: string) => text.replace(/[&<>"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

const linkTo = (target: string, html: string) => `<a data-target="${asText(target)}">${html}</a>`;

const cellsIn = (row: string) =>
  row
    .trim()
    .replace(/^\||\|$/g, "")
    .split(/(?<!\\)\|/).length;

/** As in `pkg/__init__.py`, `__tests__/cart.ts`, `*.ts` and `2*3`, which stress nothing. */
const IN_A_PATH = /^(?:__[a-z\d]+__(?=\/|\.\w)|(?:\*\*\/)?\*(?=\.\w|\d))/i;

// An agent's HTML is shown as it was written, and its images are not fetched. So is whatever
// Markdown would drop: a link's definition, and a table with more cells than headings.
const markdown = new Marked({
  breaks: true,
  extensions: [
    {
      name: "path",
      level: "inline",
      tokenizer(source) {
        const raw = source.match(IN_A_PATH)?.[0];
        return raw ? { type: "text", raw, text: raw } : undefined;
      },
    },
  ],
  // One tilde means "about", or a range. `false` leaves the rest to the usual rule.
  tokenizer: { del: (source) => (source.startsWith("~~") ? false : undefined) },
  // After a tag such as <code> or <script>, Marked would pass text on as HTML.
  walkTokens(token) {
    if (token.type === "text") token.escaped = false;
  },
  renderer: {
    html: ({ text, block }) =>
      block ? `<p>${asText(text.trim()).replaceAll("\n", "<br>")}</p>` : asText(text),
    image: ({ href, text }) => linkTo(href, asText(text ? `[image: ${text}]` : "[image]")),
    def: ({ raw }) => `<p>${asText(raw)}</p>`,
    table: ({ raw, header }) =>
      raw.split("\n").some((row) => cellsIn(row) > header.length) && `<pre>${asText(raw)}</pre>`,
    checkbox: ({ checked }) => `<span data-tick="${checked ? "completed" : "pending"}"></span>`,
    link({ href, raw, text, tokens }) {
      // Where a bare address ends is for `markMentions` to say, as it is in plain text.
      if (raw === text && /^https?:/i.test(text)) return asText(text);
      return linkTo(href, this.parser.parseInline(tokens));
    },
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "p br hr h1 h2 h3 h4 h5 h6 a span strong em del code pre blockquote ul ol li table thead tbody tr th td".split(
      " ",
    ),
  ALLOWED_ATTR: ["start", "align"],
};

function drawTick(tick: HTMLElement, isDone: boolean) {
  tick.setAttribute("role", "img");
  tick.setAttribute("aria-label", isDone ? "Done" : "Not done");
  tick.closest("li")?.classList.add("ticked");
}

function prepareLinks(body: ParentNode, mentions: Mentions) {
  for (const link of body.querySelectorAll("a")) {
    const mention = linkTarget(link.dataset.target ?? "");
    delete link.dataset.target;
    if (mention) mentions.set(link, mention);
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
