// What a question is about, whole, drawn as its kind is best read.
import type { Question } from "../../wire";
import { Patch } from "../diff/Patch";
import { spelledOut, Visible } from "../ui/Visible";

let markdown: typeof import("../chat/Markdown") | undefined;

/** Loads what the body needs, so that it never appears later than its buttons. */
export async function prepareBody({ kind }: Question) {
  if (kind === "plan") markdown ??= await import("../chat/Markdown").catch(() => undefined);
}

/** Lines are numbered, so that one that wraps cannot pass for two. */
function Command({ text }: { text: string }) {
  const lines = text.split(/(?<=\n)/);
  return (
    <pre class="command" data-numbered={lines.length > 1 || undefined}>
      {lines.map((line, at) => (
        <code key={at}>
          <Visible text={line} isCode />
        </code>
      ))}
    </pre>
  );
}

export function Body({ question: { kind, body } }: { question: Question }) {
  if (!body) return null;
  if (kind === "command") return <Command text={body} />;
  if (kind === "edit") return <Patch diff={body} />;
  if (kind === "plan" && markdown) return <markdown.Markdown text={spelledOut(body)} />;
  return (
    <pre class={kind === "unreadable" ? "screen-part" : "plain"}>
      <Visible text={body} />
    </pre>
  );
}
