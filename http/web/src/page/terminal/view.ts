// Scrolls the terminal: it stays with the prompt, or else with the line that is being read.
// Only this frame scrolls. Nothing of it reaches the pane.
import { Store } from "../store";
import { type Prompt, TerminalSheet } from "./sheet";
import { emptyText, findInk, inkOf, type PaneText, shiftAt, survives } from "./text";

const MARGIN = 8; // The frame's padding, above and below.
const SLACK = 2;
const SCROLL_RESTS_AFTER = 200;

export class TerminalView {
  /** Whether the person has scrolled away from the prompt. */
  readonly isAway = new Store(false);
  /** Whether there is newer output, which is held back because it has lost the reader's place. */
  readonly isBehind = new Store(false);
  readonly sheet: TerminalSheet;
  private latest: PaneText;
  /** It stays behind `latest` for as long as that has lost the reader's place. */
  private shown: PaneText;
  /** The line at the top of the frame, and how far above that it starts. None at the prompt. */
  private place?: { index: number; offset: number };
  private prompt: Prompt = { screenTop: 0, textBottom: 0 };
  /** A dialog ends the screen, so while one is open that end counts for more than the cursor. */
  private hasDialog = false;
  /** What the frame shows of a wide pane. Nothing is followed once the person scrolls sideways. */
  private followed?: "left edge" | "cursor" = "left edge";
  /** Where the frame was last seen. Any other position is the person's doing. */
  private scroll = { top: 0, left: 0 };
  private drawnSize = "";
  private restTimer = 0;
  private nextDraw = 0;
  private readonly listening = new AbortController();
  private readonly resizes = new ResizeObserver(() => this.drawSoon());

  constructor(
    private readonly frame: HTMLElement,
    wrapped: boolean,
  ) {
    this.latest = this.shown = emptyText(wrapped);
    this.sheet = new TerminalSheet(frame);
    const { xterm } = this.sheet.grid;
    const { signal } = this.listening;
    xterm.onWriteParsed(() => this.drawSoon());
    this.resizes.observe(frame);
    this.resizes.observe(this.sheet.element);
    frame.addEventListener("scroll", () => this.noticeScroll(), { signal });
    frame.addEventListener(
      "click",
      ({ target }) => {
        const isSelecting = getSelection()?.isCollapsed === false;
        if (!isSelecting && !(target as Element).closest("button")) xterm.focus();
      },
      { signal },
    );
    this.draw();
  }

  get text(): PaneText {
    return this.latest;
  }

  show(text: PaneText) {
    this.latest = text;
    this.drawSoon();
  }

  setAgent({ hasDialog, hasConversation }: { hasDialog: boolean; hasConversation: boolean }) {
    this.hasDialog = hasDialog;
    this.sheet.hasConversation = hasConversation;
    this.drawSoon();
  }

  /** Only typing is followed sideways, or a progress bar would take the view to its far end. */
  toPrompt({ isTyping = false } = {}) {
    this.noticeScroll();
    if (this.restTimer) {
      // A flick that is still rolling would carry the frame away again. This stops it.
      this.frame.style.overflow = "hidden";
      requestAnimationFrame(() =>
        requestAnimationFrame(() => this.frame.style.removeProperty("overflow")),
      );
    }
    this.setPlace(undefined);
    this.followed = isTyping ? "cursor" : "left edge";
    this.draw();
  }

  private setPlace(place: typeof this.place) {
    this.place = place;
    if (this.isAway.value !== !!place) this.isAway.value = !!place;
  }

  private get lowestTop(): number {
    return this.frame.scrollHeight - this.frame.clientHeight;
  }

  /** The scroll position that shows the cursor, and as much of the screen's text as fits. */
  private promptTop(): number {
    const { screenTop, textBottom, cursor } = this.prompt;
    const top = Math.max(screenTop, textBottom + MARGIN - this.frame.clientHeight);
    return Math.min(top, cursor && !this.hasDialog ? cursor.top : top, this.lowestTop);
  }

  private noticeScroll() {
    const { scrollTop: top, scrollLeft: left } = this.frame;
    // The browser moves it too, as the frame changes size. A draw follows, and puts it back.
    if (this.frameSize() !== this.drawnSize) return;
    const hasMoved = Math.abs(top - this.scroll.top) >= 1;
    if (left !== this.scroll.left) this.followed = undefined;
    this.scroll = { top, left };
    if (!hasMoved) return;

    const home = this.promptTop();
    const isAtPrompt =
      this.shown === this.latest
        ? top >= home - SLACK && top <= Math.max(home, this.prompt.cursor?.top ?? 0) + SLACK
        : top >= home - SLACK;
    const index = this.sheet.lineAt(top);
    this.setPlace(isAtPrompt ? undefined : { index, offset: top - this.sheet.topOf(index) });
    clearTimeout(this.restTimer);
    this.restTimer = setTimeout(() => {
      this.restTimer = 0;
      if (this.shown !== this.latest) this.drawSoon();
    }, SCROLL_RESTS_AFTER);
  }

  /** In the frame in which xterm.js draws, so that history and screen move as one. */
  private drawSoon() {
    this.nextDraw ||= requestAnimationFrame(() => {
      this.nextDraw = 0;
      this.draw();
    });
  }

  private draw() {
    this.noticeScroll();
    this.sheet.grid.chooseFont();
    const shift = this.shown === this.latest ? 0 : this.catchUp();
    this.prompt = this.sheet.draw(this.shown, shift, this.shown === this.latest);

    const { frame, place } = this;
    const top = place ? this.sheet.topOf(place.index) + place.offset : this.promptTop();
    if (Math.abs(top - frame.scrollTop) >= 1) frame.scrollTop = top;
    if (!place && this.followed) {
      const cursor = this.followed === "cursor" && !this.hasDialog ? this.prompt.cursor : undefined;
      const right = (cursor?.left ?? 0) + 3 * MARGIN;
      frame.scrollLeft = Math.max(right - frame.clientWidth, 0);
    }
    this.scroll = { top: frame.scrollTop, left: frame.scrollLeft };
    this.drawnSize = this.frameSize();
  }

  private frameSize(): string {
    return `${this.frame.clientWidth}x${this.frame.clientHeight}`;
  }

  /** Move on to the latest text, if the reader's place allows. Gives how far its lines moved up. */
  private catchUp(): number {
    const { shown, latest, place } = this;
    const screenRows = this.sheet.grid.xterm.rows;
    const index = place?.index ?? Math.max(shown.lines.length - screenRows, 0);
    const shift = shiftAt(shown, latest, index);
    if (place && shown.wrapped !== latest.wrapped) {
      const found = findInk(latest.plain, inkOf(shown.plain.slice(index)));
      this.place = { index: found?.line ?? 0, offset: 0 };
    } else if (place) {
      // Setting the position would stop a flick short on iOS.
      if (shift && this.restTimer) return 0;
      if (!survives(shown, latest, { index, shift, screenRows })) {
        this.isBehind.value = true;
        return 0;
      }
      place.index -= shift;
    }
    this.shown = latest;
    if (this.isBehind.value) this.isBehind.value = false;
    return shift;
  }

  close() {
    this.listening.abort();
    this.resizes.disconnect();
    clearTimeout(this.restTimer);
    cancelAnimationFrame(this.nextDraw);
    this.sheet.grid.xterm.dispose();
    this.sheet.element.remove();
  }
}
