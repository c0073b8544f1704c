// Fit: sizing the real pane to this screen, on the desk too.
import type { Sockets } from "../../wire";
import { Store } from "../store";
import type { Grid } from "./grid";

const RENEW_EVERY = 4000; // The daemon gives the size back after 15 s without.
const SETTLE = 200; // A rotation changes the width and the height at different times.

/** Keeps the pane at the frame's size for as long as it is on and the page is in view. */
export class Fit {
  readonly isOn = new Store(false);
  private readonly client = crypto.getRandomValues(new Uint32Array(2)).join("-");
  private size = { cols: 0, rows: 0 };
  /** The person asked while there was no socket, so the next request may still take the size. */
  private mayTake = false;
  private settling = 0;
  private readonly renewing = setInterval(() => this.renew(), RENEW_EVERY);
  private readonly resizes = new ResizeObserver(() => {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.followFrame(), SETTLE);
  });

  constructor(
    frame: HTMLElement,
    private readonly grid: Grid,
    private readonly send: (message: Sockets["attach"]["send"]) => boolean,
  ) {
    this.resizes.observe(frame);
  }

  turn(on: boolean) {
    this.isOn.value = this.mayTake = on;
    this.size = this.grid.fittingSize();
    if (on) this.renew();
    else this.send({ type: "release" });
  }

  renew() {
    if (!this.isOn.value || document.hidden) return;
    const sent = this.send({ type: "fit", ...this.size, client: this.client, take: this.mayTake });
    if (sent) this.mayTake = false;
  }

  /** Less height alone is the keyboard or a question, which are not worth a redraw at the desk. */
  private followFrame() {
    const size = this.grid.fittingSize();
    if (size.cols === this.size.cols && size.rows <= this.size.rows) return;
    this.size = size;
    this.renew();
  }

  close() {
    clearInterval(this.renewing);
    clearTimeout(this.settling);
    this.resizes.disconnect();
  }
}
