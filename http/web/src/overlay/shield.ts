// Keeps the page from hearing what is meant for the overlay.
//
// Focus traps, click-away handlers and shortcuts listen on the document as an event goes down, so
// stopping it at the overlay is too late. It is stopped at the window, where this module listens
// before the page's scripts have run, and the overlay's own handlers get a copy.

const names = (text: string) => text.split(" ");

export const HOVERS = names(
  "pointerover pointerout pointerenter pointerleave pointermove mouseover mouseout mouseenter mouseleave mousemove",
);
export const PRESSES = names(
  "pointerdown pointerup pointercancel mousedown mouseup click dblclick auxclick contextmenu dragstart touchstart touchmove touchend touchcancel",
);
export const KEYS = names("keydown keyup keypress");
const TYPING = names(
  "beforeinput input textInput compositionstart compositionupdate compositionend copy cut paste",
);
const FOCUS = names("focus blur focusin focusout");
/** A listener that may cancel these would make the page's scrolling wait for it. */
const PASSIVE = names("touchstart touchmove wheel");
const COPIED = names("clientX clientY pointerId pointerType isPrimary pressure buttons detail key");
const DRAGS = names("pointermove mousemove pointerup mouseup");
const FIELDS = "input, textarea, select";

/** Hears each of the person's events before the page does. */
type Interceptor = (event: Event, isForOverlay: boolean) => void;

const interceptors = new Set<Interceptor>();
let overlay: ShadowRoot | undefined;
let restoreFields = () => {};
/** The kind of edit that the person has begun in one of the overlay's fields. */
let begunEdit: string | undefined;
let pressed: Element | null = null;
let isHoldingFocus = false;
let wasLastPressOnPage = false;
/** The overlay's field that the person chose, until they choose something else. */
let chosenField: HTMLElement | undefined;

/** Returns what ends it. */
export function intercept(interceptor: Interceptor): () => void {
  interceptors.add(interceptor);
  return () => interceptors.delete(interceptor);
}

export function swallow(event: Event) {
  event.stopImmediatePropagation();
  if (event.cancelable && !PASSIVE.includes(event.type)) event.preventDefault();
}

/** The overlay's field that has the focus. */
export function typingField(): HTMLInputElement | undefined {
  const element = overlay?.activeElement;
  return element?.matches(FIELDS) ? (element as HTMLInputElement) : undefined;
}

/** Whether the focus is where text can go without a key that the overlay could hear and divert. */
export function isPageTakingText(): boolean {
  const element = document.activeElement === overlay?.host ? null : focusedElement();
  if (!element) return false;
  const isInFrame = element.ownerDocument !== document || element.matches("iframe");
  return isInFrame || element.matches(":read-write");
}

/** Whether the person has turned from an open tool to the page. */
export function isPageInUse(): boolean {
  return wasLastPressOnPage;
}

export function focusedElement(root: DocumentOrShadowRoot = document): HTMLElement | null {
  const element = root.activeElement as HTMLIFrameElement | null;
  const inner = element?.shadowRoot ?? element?.contentDocument;
  return (inner && focusedElement(inner)) ?? element;
}

/** Until the result is called, the page is not told that focus moves. Then it gets focus back. */
export function holdFocus(): () => void {
  const before = document.activeElement === overlay?.host ? null : focusedElement();
  isHoldingFocus = true;
  wasLastPressOnPage = false;
  return () => {
    chosenField = undefined;
    const isFree = overlay?.activeElement || document.activeElement === document.body;
    if (isFree) before?.focus({ preventScroll: true });
    isHoldingFocus = false;
  };
}

/** From outside a closed shadow root, an event shows only the host. */
function targetOf(event: Event, root: ShadowRoot): Element | null {
  if (root.mode === "open") return event.composedPath()[0] as Element;
  if (!event.isTrusted) return null; // The page made it.
  if (!(event instanceof MouseEvent) || (event.type === "click" && !event.detail))
    return root.activeElement;
  const under = root.elementFromPoint(event.clientX, event.clientY);
  if (event.type === "pointerdown") pressed = under;
  if (event.type === "click") return pressed?.contains(under) ? pressed : null;
  return event.buttons || event.type === "pointerup" ? pressed : under;
}

/** A script's execCommand() edits the field in focus with a trusted event, but gives no warning. */
function isScriptsEdit(event: Event): boolean {
  if (!(event instanceof InputEvent)) return false;
  const wasBegun = begunEdit === event.inputType;
  begunEdit = event.type === "beforeinput" ? event.inputType : undefined;
  return event.type === "input" && !wasBegun;
}

function deliver(event: Event, root: ShadowRoot) {
  const target = targetOf(event, root);
  if (target?.getRootNode() !== root) return;
  if (root.mode === "closed" && isScriptsEdit(event)) return restoreFields();
  // A button takes no focus, so that a menu which closes on blur stays open.
  if (event.type === "mousedown" && !target.closest(`${FIELDS}, label`)) event.preventDefault();
  // A plain Event has no default action. The original still has its own.
  const copy = new Event(event.type, { bubbles: event.bubbles, cancelable: true });
  Object.assign(copy, Object.fromEntries(COPIED.map((name) => [name, Reflect.get(event, name)])));
  if (!target.dispatchEvent(copy)) swallow(event);
}

/** Undoes a script's taking of the focus from a field that the person is typing in. */
function defendFocus(event: Event, isForOverlay: boolean) {
  if (event.type === "pointerdown") wasLastPressOnPage = !event.cancelBubble;
  if (wasLastPressOnPage || (event as KeyboardEvent).key === "Tab") chosenField = undefined;
  else if (event.type === "focusin" && !isForOverlay)
    queueMicrotask(() => chosenField?.focus({ preventScroll: true }));
  else if (isForOverlay) chosenField = typingField() ?? chosenField;
}

function guard(event: Event) {
  if (!overlay?.host.isConnected) return;
  // A drag that began on the page is the page's to its end, even over the dock.
  const isDragging = (event as MouseEvent).buttons || event.type.endsWith("up");
  if (wasLastPressOnPage && isDragging && DRAGS.includes(event.type)) return;
  const isForOverlay = event.composedPath().includes(overlay.host);
  const isLeavingForOverlay = (event as FocusEvent).relatedTarget === overlay.host;
  const isHeld = isHoldingFocus && !wasLastPressOnPage && FOCUS.includes(event.type);
  if (isForOverlay || isLeavingForOverlay || isHeld) event.stopImmediatePropagation();
  if (event.isTrusted) {
    for (const interceptor of [...interceptors]) interceptor(event, isForOverlay);
    defendFocus(event, isForOverlay);
  }
  if (isForOverlay && !event.defaultPrevented) deliver(event, overlay);
}

/** Guards a window, or a shadow root that some events never leave. Repeating it does nothing. */
export function guardEventsOf(target: EventTarget) {
  for (const name of [...HOVERS, ...PRESSES, ...KEYS, ...TYPING, ...FOCUS, "wheel"])
    target.addEventListener(name, guard, { capture: true, passive: PASSIVE.includes(name) });
}

/** `redraw` must put back in each field what the person wrote there. */
export function shield(root: ShadowRoot, redraw: () => void) {
  overlay = root;
  restoreFields = redraw;
}

if (window.top === window) guardEventsOf(window);
