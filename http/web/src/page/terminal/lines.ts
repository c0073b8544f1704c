// Draws lines of a pane's text as ordinary text, which the browser can wrap, select and find.
import { BACKGROUND, FOREGROUND, type Pen, runsOf, withoutColours } from "./colours";
import { readable } from "./contrast";

// A border as wide as the pane, which is cut short where other lines wrap.
const BORDER = /^[\s\u2500-\u259f]{20,}$/;
// Lines, blocks and a prompt's arrows are shapes, whose colour is meant to match what they touch.
const SHAPES = /^[\s\u2500-\u259f\ue0a4-\ue0d6]*$/;

function styled(text: string, pen: Pen): Node {
  if (!Object.values(pen).some(Boolean)) return new Text(text);
  const span = document.createElement("span");
  const { foreground = FOREGROUND, background } = pen;
  const chosen = pen.inverse ? (background ?? BACKGROUND) : foreground;
  const paper = pen.inverse ? foreground : background;
  const ink = SHAPES.test(text) ? chosen : readable(chosen, paper ?? BACKGROUND);
  span.textContent = text;
  Object.assign(span.style, {
    color: pen.hidden ? "transparent" : pen.dim ? `color-mix(in srgb, ${ink} 60%, #0000)` : ink,
    backgroundColor: paper ?? "",
    fontWeight: pen.bold ? "bold" : "",
    fontStyle: pen.italic ? "italic" : "",
    textDecoration: `${pen.underline ? "underline" : ""} ${pen.struck ? "line-through" : ""}`,
  });
  return span;
}

function drawn(line: string): HTMLElement {
  const element = document.createElement("div");
  element.append(...runsOf(line).map(({ text, pen }) => styled(text, pen)));
  if (!element.firstChild) element.append(document.createElement("br"));
  if (BORDER.test(withoutColours(line))) element.className = "terminal-border";
  return element;
}

/** A list of lines that leaves the unchanged ones alone, so that a selection in them lasts. */
export class Lines {
  readonly element = document.createElement("div");
  private items: { line: string; element: HTMLElement }[] = [];

  constructor() {
    this.element.className = "terminal-lines";
  }

  get count(): number {
    return this.items.length;
  }

  /** Show these lines. Those that were there before are `shift` places higher now. */
  show(lines: string[], shift: number) {
    const before = this.items;
    this.items = lines.map((line, index) => {
      const old = before[index + shift];
      return old?.line === line ? old : { line, element: drawn(line) };
    });
    for (const [index, old] of before.entries()) {
      if (this.items[index - shift] !== old) old.element.remove();
    }
    let next = this.element.firstChild;
    for (const { element } of this.items) {
      if (element === next) next = next.nextSibling;
      else this.element.insertBefore(element, next);
    }
  }

  boxOf(index: number): DOMRect | undefined {
    return this.items[index]?.element.getBoundingClientRect();
  }

  /** The box of one character of a line. */
  characterBox(index: number, offset: number): DOMRect | undefined {
    let left = offset;
    for (const run of this.items[index]?.element.childNodes ?? []) {
      const text = run.firstChild ?? run;
      if (!(text instanceof Text)) continue;
      if (left < text.length) {
        const range = new Range();
        range.setStart(text, left);
        range.setEnd(text, left + 1);
        return [...range.getClientRects()].at(-1);
      }
      left -= text.length;
    }
    return undefined;
  }
}
