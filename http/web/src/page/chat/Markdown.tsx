import DOMPurify from "dompurify";
import { Marked } from "marked";
import { useLayoutEffect, useRef } from "preact/hooks";

const asText = (text: string) => text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`);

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
    checkbox: ({ checked }) => (checked ? "☑ " : "☐ "),
  },
});

const ALLOWED = {
  ALLOWED_TAGS:
    "p br hr h1 h2 h3 h4 h5 h6 a strong em del code pre blockquote ul ol li table thead tbody tr th td".split(
      " ",
    ),
  ALLOWED_ATTR: ["href", "start"],
  ALLOWED_URI_REGEXP: /^(https?:|mailto:|\d+$)/i,
};

export function Markdown({ text }: { text: string }) {
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const html = markdown.parse(text, { async: false });
    const safe = DOMPurify.sanitize(html, { ...ALLOWED, RETURN_DOM_FRAGMENT: true });
    if (!safe) return;
    for (const link of safe.querySelectorAll("a"))
      Object.assign(link, { target: "_blank", rel: "noreferrer" });
    body.current?.replaceChildren(safe);
  }, [text]);
  return <div class="markdown" ref={body} />;
}
