// The element that holds the overlay, kept usable and on top of whatever the page shows.
//
// No z-index beats the browser's top layer, so the overlay is a popover there. A modal dialog makes
// all but its own contents inert, and a popover closes at a press outside, so it moves into those.
import css from "./overlay.css";
import { lineageOf, rootsOf } from "./paths";
import { focusedElement, guardEventsOf, shield } from "./shield";

/** For what no event announces, such as a popover inside a shadow root. */
const CHECK_EVERY = 400;
const ANNOUNCEMENTS = ["toggle", "close", "fullscreenchange"];
/** What dialog libraries put on everything outside the dialog. */
const SILENCERS = ["inert", "aria-hidden", "hidden"];
const HAS_POPOVERS = "showPopover" in HTMLElement.prototype;
const TOP_LAYER = HAS_POPOVERS ? ":modal, :popover-open" : ":modal";

export class Host {
  readonly element = document.createElement("crook-overlay");
  /** What the overlay is drawn in. */
  readonly layer = document.createElement("div");
  private readonly root: ShadowRoot;
  /** The page's elements in the top layer, lowest first. */
  private stack: Element[] = [];
  private shown?: AbortController;

  constructor(mode: ShadowRootMode, redraw: () => void) {
    this.root = this.element.attachShadow({ mode });
    const sheet = new CSSStyleSheet(); // A page's policy does not apply to these.
    sheet.replaceSync(css);
    this.root.adoptedStyleSheets = [sheet];
    this.layer.className = "layer";
    this.layer.popover = "manual";
    this.root.append(this.layer);
    shield(this.root, redraw);
    new MutationObserver(() => {
      for (const name of SILENCERS) this.element.removeAttribute(name);
    }).observe(this.element, { attributeFilter: SILENCERS });
  }

  /** Calls `draw` now, and after each document.open(), which drops the listeners of every node. */
  show(draw: () => void) {
    if (this.shown) return;
    this.shown = new AbortController();
    const { signal } = this.shown;
    const timer = setInterval(() => document.hidden || this.settle(), CHECK_EVERY);
    let page = document.documentElement;
    const observer = new MutationObserver((records) => {
      const hasOpened = records.some(({ type }) => type === "attributes");
      const wasRemoved = !this.element.isConnected;
      if (hasOpened || wasRemoved) this.settle();
      if (document.documentElement && page !== document.documentElement) draw();
      page = document.documentElement;
    });
    observer.observe(document, { subtree: true, childList: true, attributeFilter: ["open"] });
    for (const name of ["resize", "scroll"])
      visualViewport?.addEventListener(name, () => this.fitToScreen(), { signal });
    signal.onabort = () => {
      clearInterval(timer);
      observer.disconnect();
    };
    this.settle();
    draw();
  }

  hide() {
    this.shown?.abort();
    this.shown = undefined;
    this.element.remove();
  }

  /** Runs `work` while only the page and the drawings show. */
  async outOfSight<T>(work: () => Promise<T>): Promise<T> {
    this.layer.classList.add("shooting");
    await new Promise((done) => setTimeout(done, 60)); // Until after the next paint.
    return work().finally(() => this.layer.classList.remove("shooting"));
  }

  private readonly settle = () => {
    if (!this.shown || !document.documentElement) return;
    guardEventsOf(window); // Again, in case of a document.open().
    for (const name of ANNOUNCEMENTS) addEventListener(name, this.settle, true);

    const open = rootsOf(document, this.element).flatMap((root) => [
      ...root.querySelectorAll(TOP_LAYER),
    ]);
    const opened = open.filter((element) => !this.stack.includes(element));
    this.stack = [...this.stack.filter((element) => open.includes(element)), ...opened];
    const parent = this.bestParent();
    const focused = this.root.activeElement as HTMLElement | null;
    if (this.element.parentNode !== parent) {
      parent.append(this.element);
      if (parent.getRootNode() !== document) guardEventsOf(parent.getRootNode());
    }
    if (HAS_POPOVERS && (opened.length || !this.layer.matches(":popover-open"))) {
      this.layer.togglePopover(false);
      this.layer.togglePopover(true);
    }
    if (focused !== this.root.activeElement) focused?.focus({ preventScroll: true });
    this.fitToScreen();
  };

  private bestParent(): Element {
    // A video, a canvas or a frame can be full screen, and shows no children.
    const usable = this.stack.filter((element) => !element.matches("video, canvas, iframe, img"));
    const modals = usable.filter((element) => element.matches(":modal"));
    // Only the topmost can have the focus, which settles the order of two that opened together.
    const focus = focusedElement();
    const withFocus = focus && !lineageOf(focus).includes(this.element) ? lineageOf(focus) : [];
    const top = withFocus.find((element) => modals.includes(element));
    if (top && top !== modals.at(-1)) this.stack = [...this.stack.filter((e) => e !== top), top];
    const modal = top ?? modals.at(-1);
    const popover = usable.findLast(
      (element) =>
        (element as HTMLElement).popover === "auto" &&
        (!modal || lineageOf(element).includes(modal)),
    );
    return popover ?? modal ?? document.documentElement;
  }

  /** Tells the styles which part of the page is on the screen: zoomed, panned or over a keyboard. */
  private fitToScreen() {
    if (!visualViewport) return;
    const { offsetLeft, offsetTop, width, height, scale } = visualViewport;
    const { style } = this.layer;
    style.zoom = String(1 / (this.element.parentElement?.currentCSSZoom ?? 1));
    const corner = this.layer.getBoundingClientRect(); // Safari measures from the screen's corner.
    style.setProperty("--origin", `${-corner.x}px ${-corner.y}px`);
    style.setProperty("--offset", `${offsetLeft}px ${offsetTop}px`);
    style.setProperty("--width", `${width * scale}px`);
    style.setProperty("--height", `${height * scale}px`);
    style.setProperty("--shrink", String(1 / scale));
  }
}
