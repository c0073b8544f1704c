// What the terminal's frame scrolls over: the pane's history, and its live screen below that.
import { cellAt } from "./cell";
import { Grid } from "./grid";
import { Lines } from "./lines";
import { findInk, inkOf, linesAbove, type PaneText } from "./text";

const CUT = "Earlier output is not shown. Only the last 1,000 rows can be read here.";
// A full-screen agent keeps its history to itself, and to scroll it would move it at the desk too.
const ONLY_SCREEN =
  "This agent’s terminal has nothing above this screen. Earlier turns are in the conversation.";

/** Where the person would look first. In pixels from the corner of the sheet. */
export interface Prompt {
  screenTop: number;
  textBottom: number;
  cursor?: { left: number; top: number };
}

function part(tag: string, className: string): HTMLElement {
  return Object.assign(document.createElement(tag), { className });
}

/** Draws a pane's text, and says where its lines and its prompt are. */
export class TerminalSheet {
  readonly element = part("div", "terminal-sheet");
  readonly grid: Grid;
  hasConversation = false;
  private readonly lines = new Lines();
  private readonly note = part("p", "terminal-note");
  private readonly caret = part("div", "terminal-caret");
  private showsGrid = true;

  constructor(frame: HTMLElement) {
    this.grid = new Grid(frame);
    this.element.append(this.note, this.lines.element, this.grid.element, this.caret);
    frame.prepend(this.element);
    this.grid.xterm.open(this.grid.element);
  }

  /**
   * Draw the text, whose lines have moved up by `shift`. Its last rows are left to the live screen,
   * unless that would show something else: another wrapping, the desk's view or a later time.
   */
  draw(text: PaneText, shift: number, isLatest: boolean): Prompt {
    const { grid } = this;
    const rows = grid.rows();
    this.showsGrid = isLatest && !text.wrapped && !text.deskScrolled;
    const isOnlyScreen = this.hasConversation && text.lines.length > 0 && !text.history;
    const note = text.cut ? CUT : isOnlyScreen ? ONLY_SCREEN : "";
    if (this.note.textContent !== note) this.note.textContent = note;
    this.note.hidden = !note;
    this.element.classList.toggle("is-wrapped", text.wrapped);
    this.element.classList.toggle("without-grid", !this.showsGrid);
    this.element.style.setProperty("--font", `${grid.fontSize}px`);
    this.element.style.setProperty("--row", `${grid.rowHeight}px`);

    const whole = Math.max(text.lines.length, text.wrapped ? 0 : text.history + rows.length);
    const length = this.showsGrid ? linesAbove(text, rows) : whole;
    this.lines.show(
      Array.from({ length }, (_, index) => text.lines[index] ?? ""),
      shift,
    );

    // Until the next time it must not shrink, as xterm.js would make it: that scrolls the frame.
    this.element.style.minHeight = "";
    this.element.style.minHeight = `${this.element.offsetHeight}px`;

    const caret = text.wrapped && isLatest && !text.deskScrolled ? this.caretIn(text) : undefined;
    this.caret.hidden = !caret;
    if (caret) this.caret.style.translate = `${caret.left}px ${caret.top}px`;
    if (this.showsGrid) return this.promptOfGrid(rows);
    const textBottom = this.topOf(text.lines.length);
    return { screenTop: this.topOf(text.wrapped ? 0 : text.history), textBottom, cursor: caret };
  }

  private promptOfGrid(rows: string[]): Prompt {
    const { count } = this.lines;
    const cursor = this.grid.cursor();
    const used = Math.max(rows.map(Boolean).lastIndexOf(true), cursor?.y ?? 0) + 1;
    return {
      screenTop: this.topOf(count),
      textBottom: this.topOf(count + used),
      cursor: cursor && {
        left: cursor.x * cellAt(this.grid.fontSize).width,
        top: this.topOf(count + cursor.y),
      },
    };
  }

  /** Where the screen's cursor is in the wrapped text: after the character that it follows. */
  private caretIn(text: PaneText): Prompt["cursor"] {
    const cursor = this.grid.cursor();
    if (!cursor) return undefined;
    const rows = this.grid.rows();
    const found = findInk(text.plain, inkOf([cursor.after, ...rows.slice(cursor.y + 1)]) + 1);
    const sheet = this.element.getBoundingClientRect();
    const style = getComputedStyle(this.lines.element);
    const { width } = cellAt(Number.parseFloat(style.fontSize));
    const height = Number.parseFloat(style.lineHeight);
    const box = found && cursor.before.trim() && this.lines.characterBox(found.line, found.offset);
    if (box) {
      const spaces = cursor.before.length - cursor.before.trimEnd().length;
      const left = Math.min(box.right - sheet.left + spaces * width, sheet.width - 2);
      return { left, top: box.top - sheet.top - (height - box.height) / 2 };
    }
    const blankRows = cursor.y - rows.slice(0, cursor.y).map(Boolean).lastIndexOf(true) - 1;
    return {
      left: Math.min(cursor.x * width, sheet.width - 2),
      top: this.topOf(found ? found.line + 1 : 0) + blankRows * height,
    };
  }

  /** The top of a line. The rows of the live screen go on counting from the lines above it. */
  topOf(index: number): number {
    const top = this.lines.boxOf(index)?.top;
    const below = (index - this.lines.count) * this.grid.rowHeight;
    const { bottom } = this.lines.element.getBoundingClientRect();
    return (top ?? bottom + below) - this.element.getBoundingClientRect().top;
  }

  /** The line that is at this height. */
  lineAt(y: number): number {
    let [low, high] = [0, this.lines.count + (this.showsGrid ? this.grid.xterm.rows : 0) - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.topOf(middle) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
