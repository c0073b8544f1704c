// One pane's terminal: xterm.js at one end, and /attach at the other.
import type { Sockets } from "../../wire";
import "./styling";
import { Terminal } from "@xterm/xterm";
import { follow } from "../follow";
import { Store } from "../store";

const FITTED_FONT = 13;
const SMALLEST_FONT = 9; // Below this, the pane scrolls sideways instead.
const CELL_WIDTH = 0.602; // Of the font's size, until xterm.js has drawn and can be measured.
// Small enough that a slow link sends each within the time the daemon waits for more of a paste.
const MESSAGE_BYTES = 16 * 1024;

/** Draws a pane in `frame`, sends it keys, and reconnects until it is closed. */
export class TerminalSession {
  /** Whether Ctrl is latched for the next key. */
  readonly control = new Store(false);
  readonly fitted = new Store(false);
  readonly connected = new Store(true);
  /** Why the last input was not typed. It stays until the next key. */
  readonly refusal = new Store("");
  private readonly xterm = new Terminal({
    fontFamily: getComputedStyle(document.body).getPropertyValue("--mono"),
    theme: { background: "#0e1110", foreground: "#e2e6e3" },
    scrollback: 0,
  });
  private socket?: WebSocket;
  private readonly stop: () => void;
  private readonly resizes = new ResizeObserver(() => this.revealDialog());
  private hasDialog = false;
  private revealedRows = 0;

  constructor(
    pane: string,
    private readonly frame: HTMLElement,
  ) {
    this.xterm.open(frame);
    this.resizes.observe(frame);
    this.xterm.onData((data) => this.type(data));
    this.stop = follow({
      path: "attach",
      query: { pane, mirror: "1" },
      onOpen: (socket) => {
        this.socket = socket;
        if (this.fitted.value) this.fit(true);
      },
      onLink: (link) => {
        this.connected.value = link === "live";
      },
      onRefusal: (reason) => {
        this.refusal.value = reason;
      },
      onFrame: (message) => this.apply(message),
      onBinary: (output) => this.xterm.write(new Uint8Array(output), () => this.afterOutput()),
    });
  }

  private apply(message: Sockets["attach"]["receive"]) {
    if (message.type === "size") {
      const fitting = Math.floor((this.frame.clientWidth - 8) / message.cols / CELL_WIDTH);
      this.xterm.reset();
      this.xterm.options.fontSize = Math.min(FITTED_FONT, Math.max(SMALLEST_FONT, fitting));
      this.xterm.resize(message.cols, message.rows);
      // The stream carries no modes. With this one on, the daemon can tell a paste from typing.
      this.xterm.write("\x1b[?2004h");
    }
  }

  /** The size of one character cell, in pixels. */
  private cellSize(): { width: number; height: number } {
    const { width, height } =
      this.frame.querySelector(".xterm-screen")?.getBoundingClientRect() ?? new DOMRect();
    return { width: width / this.xterm.cols, height: height / this.xterm.rows };
  }

  private afterOutput() {
    if (this.hasDialog && this.usedRows() !== this.revealedRows) this.revealDialog();
    this.keepCursorInView();
  }

  private usedRows(): number {
    let rows = this.xterm.rows;
    while (
      rows &&
      !this.xterm.buffer.active
        .getLine(rows - 1)
        ?.translateToString()
        .trim()
    )
      rows--;
    return rows;
  }

  /** A dialog ends the screen, which in a tall pane is below the phone's. */
  private revealDialog() {
    if (!this.hasDialog) return;
    const rows = this.usedRows();
    this.revealedRows = rows;
    // xterm.js takes its new size a frame after it is given one.
    requestAnimationFrame(() => {
      this.frame.scrollTop = (rows + 1) * this.cellSize().height - this.frame.clientHeight;
      this.keepCursorInView();
    });
  }

  /** While the agent has a dialog open, its end is brought into view whenever it moves. */
  watchDialog(isOpen: boolean) {
    this.hasDialog = isOpen;
    this.revealDialog();
  }

  private keepCursorInView() {
    const bottom = (this.xterm.buffer.active.cursorY + 2) * this.cellSize().height;
    if (
      document.activeElement === this.xterm.textarea &&
      bottom > this.frame.scrollTop + this.frame.clientHeight
    ) {
      this.frame.scrollTop = bottom - this.frame.clientHeight;
    }
  }

  /** Send keys. With no socket they are dropped, since late keys could answer something else. */
  type(data: string) {
    const isLetter = /^[@-z ]$/.test(data);
    const typed =
      this.control.value && isLetter ? String.fromCharCode(data.charCodeAt(0) & 31) : data;
    if (this.control.value) this.control.value = false;
    if (this.refusal.value) this.refusal.value = "";
    const bytes = new TextEncoder().encode(typed);
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      this.socket.send(bytes.slice(at, at + MESSAGE_BYTES));
    }
  }

  paste(text: string) {
    this.xterm.paste(text);
  }

  /** Resize the real pane to this screen, on the desk too, until turned off or the screen is left. */
  fit(on: boolean) {
    this.fitted.value = on;
    const scale = FITTED_FONT / (this.xterm.options.fontSize ?? FITTED_FONT);
    const cols = Math.floor((this.frame.clientWidth - 12) / (FITTED_FONT * CELL_WIDTH));
    const rows = Math.floor((this.frame.clientHeight - 12) / (this.cellSize().height * scale));
    if (this.socket?.readyState !== WebSocket.OPEN) return;
    const message: Sockets["attach"]["send"] = on
      ? { type: "resize", cols, rows }
      : { type: "release" };
    this.socket.send(JSON.stringify(message));
  }

  close() {
    this.stop();
    this.resizes.disconnect();
    this.xterm.dispose();
  }
}
