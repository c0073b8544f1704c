// One pane's terminal: its view at one end, and /attach at the other.
import type { Sockets } from "../../wire";
import { follow } from "../follow";
import { Store } from "../store";
import { Fit } from "./fit";
import { withFrame } from "./text";
import { TerminalView } from "./view";

// Small enough that a slow link sends each within the time the daemon waits for more of a paste.
const MESSAGE_BYTES = 16 * 1024;
const WRAP_KEY = "crook.terminal.wrap";
const UNFIT = {
  taken: "Fit is off: another device has fitted this pane.",
  refused: "Fit is off: this pane cannot be resized now. Wrap makes it readable.",
};

/** Draws a pane in `frame`, sends it keys, and reconnects until it is closed. */
export class TerminalSession {
  /** Whether Ctrl is latched for the next key. */
  readonly control = new Store(false);
  readonly wrapped = new Store(localStorage.getItem(WRAP_KEY) !== null);
  readonly connected = new Store(true);
  /** Why the last input was not typed, or Fit or the stream is off. It stays until the next key. */
  readonly refusal = new Store("");
  readonly view: TerminalView;
  readonly fit: Fit;
  private socket?: WebSocket;
  private readonly stop: () => void;

  constructor(pane: string, frame: HTMLElement) {
    this.view = new TerminalView(frame, this.wrapped.value);
    const { grid } = this.view.sheet;
    this.fit = new Fit(frame, grid, (message) => this.send(message));
    grid.xterm.onData((data) => this.type(data));
    this.stop = follow({
      path: "attach",
      query: { pane, mirror: "1" },
      onOpen: (socket) => {
        this.socket = socket;
        this.send({ type: "read", wrapped: this.wrapped.value });
        this.fit.renew();
      },
      onLink: (link) => {
        this.connected.value = link === "live";
      },
      onRefusal: (reason) => {
        this.refusal.value = reason;
      },
      onFrame: (message) => this.apply(message),
      onBinary: (output) => grid.xterm.write(new Uint8Array(output)),
    });
  }

  private apply(message: Sockets["attach"]["receive"]) {
    if (message.type === "size") this.view.sheet.grid.reset(message.cols, message.rows);
    else if (message.type === "text") this.view.show(withFrame(this.view.text, message));
    else if (message.type === "notice") this.refusal.value = message.text;
    else if (message.type === "unfit") {
      this.fit.turn(false);
      this.refusal.value = UNFIT[message.reason];
    }
  }

  private get isOpen(): boolean {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  private send(message: Sockets["attach"]["send"]): boolean {
    if (this.isOpen) this.socket?.send(JSON.stringify(message));
    return this.isOpen;
  }

  /** Send keys. With no socket they are dropped, since late keys could answer something else. */
  type(data: string) {
    const isLetter = /^[@-z ]$/.test(data);
    const typed =
      this.control.value && isLetter ? String.fromCharCode(data.charCodeAt(0) & 31) : data;
    if (this.control.value) this.control.value = false;
    if (this.refusal.value) this.refusal.value = "";
    if (!this.isOpen) return;
    this.view.toPrompt({ isTyping: !typed.endsWith("\r") });
    const bytes = new TextEncoder().encode(typed);
    for (let at = 0; at < bytes.length; at += MESSAGE_BYTES) {
      this.socket?.send(bytes.slice(at, at + MESSAGE_BYTES));
    }
  }

  /** Gives whether the text could be sent. */
  paste(text: string): boolean {
    if (this.isOpen) this.view.sheet.grid.xterm.paste(text);
    return this.isOpen;
  }

  toggleFit() {
    this.refusal.value = "";
    this.fit.turn(!this.fit.isOn.value);
    this.view.toPrompt();
  }

  /** Wrapping is this browser's choice for every pane, and changes nothing at the desk. */
  toggleWrap() {
    const wrapped = !this.wrapped.value;
    this.wrapped.value = wrapped;
    this.send({ type: "read", wrapped });
    try {
      if (wrapped) localStorage.setItem(WRAP_KEY, "1");
      else localStorage.removeItem(WRAP_KEY);
    } catch {
      // Storage is full, so the choice lasts only while this terminal is open.
    }
  }

  close() {
    this.stop();
    this.fit.close();
    this.view.close();
  }
}
