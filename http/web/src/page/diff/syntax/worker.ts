// Runs the syntax library off the page's thread, where a grammar that never ends can be stopped.
import { createLowlight } from "lowlight";
import { EMBEDDED, GRAMMARS, type Language } from "./grammars";
import type { Token } from "./tokens";

export interface Job {
  language: Language;
  text: string;
}

/** "started" once the grammars have loaded, and then each line's tokens. */
export type Report = "started" | "failed" | Token[][];

const lowlight = createLowlight();
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

function collect(nodes: Node[], scope: string, lines: Token[][]) {
  for (const node of nodes) {
    if (node.type === "element") {
      const [name = ""] = node.properties.className as string[];
      collect(node.children, name.replace(/^hljs-/, ""), lines);
    } else if (node.type === "text") {
      for (const [at, text] of node.value.split("\n").entries()) {
        if (at) lines.push([]);
        if (text) lines.at(-1)?.push({ text, scope });
      }
    }
  }
}

async function load(language: Language) {
  if (lowlight.listLanguages().includes(language)) return;
  lowlight.register(language, (await GRAMMARS[language]()).default);
}

function report(message: Report) {
  postMessage(message);
}

addEventListener("message", async ({ data: { language, text } }: MessageEvent<Job>) => {
  try {
    await Promise.all([language, ...(EMBEDDED[language] ?? [])].map(load));
    report("started");
    const lines: Token[][] = [[]];
    collect(lowlight.highlight(language, text).children, "", lines);
    report(lines);
  } catch {
    report("failed");
  }
});
