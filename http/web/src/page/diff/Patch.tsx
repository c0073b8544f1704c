import { Visible } from "../ui/Visible";
import { CHANGE_WORDS, type Line } from "./parse";
import { markWords } from "./words";

/** Whether the "---" and "+++" that name a file start here. Changed lines can look like either. */
function namesFile(lines: string[], at: number): boolean {
  return ["--- ", "+++ ", "@@"].every((start, offset) => lines[at + offset]?.startsWith(start));
}

/** Each run of changed and unchanged lines, and each heading between the runs. */
function blocksOf(diff: string): (Line[] | string)[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  const blocks: (Line[] | string)[] = [];
  for (const [at, text] of lines.entries()) {
    const sign = text[0] ?? " ";
    const isName = namesFile(lines, at) || namesFile(lines, at - 1);
    if (isName || (sign !== " " && sign !== "+" && sign !== "-")) {
      blocks.push(text);
      continue;
    }
    const line: Line = { sign, number: at, pieces: [{ text: text.slice(1) }] };
    const last = blocks.at(-1);
    if (Array.isArray(last)) last.push(line);
    else blocks.push([line]);
  }
  for (const block of blocks) if (Array.isArray(block)) markWords(block);
  return blocks;
}

function PatchLine({ line }: { line: Line }) {
  return (
    <div class="line" data-change={CHANGE_WORDS[line.sign]}>
      <span class="sign">{line.sign}</span>
      <code>
        {line.pieces.map(({ text, changed }, at) => {
          const shown = <Visible key={at} text={text} isCode />;
          return changed ? <mark key={at}>{shown}</mark> : shown;
        })}
      </code>
    </div>
  );
}

/** An agent's edit, coloured. Every line of it is drawn, whatever it starts with. */
export function Patch({ diff }: { diff: string }) {
  return (
    <div class="patch">
      {blocksOf(diff).map((block, at) =>
        Array.isArray(block) ? (
          block.map((line) => <PatchLine key={line.number} line={line} />)
        ) : (
          <div key={at} class="line" data-change={block.startsWith("@@") ? "hunk" : "file"}>
            <code>
              <Visible text={block} isCode />
            </code>
          </div>
        ),
      )}
    </div>
  );
}
