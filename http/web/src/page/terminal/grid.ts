// The pane's live screen, cell for cell, in xterm.js. It is also where the keyboard types.
import "./styling";
import { Terminal } from "@xterm/xterm";
import { cellAt } from "./cell";
import { BACKGROUND, FOREGROUND, PALETTE } from "./colours";
import { MIN_CONTRAST } from "./contrast";

const FITTED_FONT = 13;
const FONTS = [FITTED_FONT, 12, 11, 10, 9];
const SCROLLING_FONT = 11;
const CURSOR_MODE = 25;

export class Grid {
  readonly element = document.createElement("div");
  readonly xterm = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    theme: { background: BACKGROUND, foreground: FOREGROUND, ...PALETTE },
    drawBoldTextInBrightColors: false,
    minimumContrastRatio: MIN_CONTRAST,
    scrollback: 0,
  });
  private showsCursor = true;

  constructor(private readonly frame: HTMLElement) {
    this.element.className = "terminal-grid";
    // xterm.js would keep these from scrolling the frame, and type arrow keys for the wheel.
    for (const type of ["wheel", "touchstart", "touchmove"]) {
      const options = { capture: true, passive: true };
      this.element.addEventListener(type, (event) => event.stopPropagation(), options);
    }
    for (const final of ["h", "l"]) {
      this.xterm.parser.registerCsiHandler({ prefix: "?", final }, (modes) => {
        if (modes.includes(CURSOR_MODE)) this.showsCursor = final === "h";
        return false;
      });
    }
  }

  /** Start afresh at this size. */
  reset(cols: number, rows: number) {
    this.xterm.reset();
    this.xterm.resize(cols, rows);
    this.chooseFont();
    // The stream carries no modes. With this one on, the daemon can tell a paste from typing.
    this.xterm.write("\x1b[?2004h");
  }

  /** The largest that shows the pane's whole width. If none does, a tiny one would gain nothing. */
  chooseFont() {
    const room = this.frame.clientWidth - 8;
    const fitting = FONTS.find((size) => cellAt(size).width * this.xterm.cols <= room);
    this.xterm.options.fontSize = fitting ?? SCROLLING_FONT;
  }

  /** The size of a pane that fills the frame in a readable font. */
  fittingSize(): { cols: number; rows: number } {
    const cell = cellAt(FITTED_FONT);
    return {
      cols: Math.max(Math.floor((this.frame.clientWidth - 12) / cell.width), 20),
      rows: Math.max(Math.floor((this.frame.clientHeight - 8) / cell.height), 5),
    };
  }

  get fontSize(): number {
    return this.xterm.options.fontSize ?? FITTED_FONT;
  }

  get rowHeight(): number {
    const row = this.element.querySelector<HTMLElement>(".xterm-rows > div");
    return Number.parseFloat(row?.style.height ?? "") || this.fontSize;
  }

  /** The text of each row, without spaces at its end. */
  rows(): string[] {
    const buffer = this.xterm.buffer.active;
    const read = (y: number) => buffer.getLine(y)?.translateToString().trimEnd() ?? "";
    return Array.from({ length: this.xterm.rows }, (_, y) => read(y));
  }

  /** Where the cursor is, and its row's text on each side of it. Nothing while it is hidden. */
  cursor() {
    if (!this.showsCursor) return undefined;
    const { cursorX: x, cursorY: y } = this.xterm.buffer.active;
    const row = this.xterm.buffer.active.getLine(y);
    const before = row?.translateToString(false, 0, x) ?? "";
    return { x, y, before, after: row?.translateToString(false, x) ?? "" };
  }
}
