// The part that must run among the page's own scripts: finding sources, and hearing the console.
// An extension's overlay lives apart from them, so the two speak through DOM events.
import { CAPTURE_KEY, EVENTS } from "./events";
import { resolve } from "./paths";
import { originsOf } from "./sources";

function tell(name: string, value: unknown) {
  // Only a string crosses into an extension's world.
  document.dispatchEvent(new CustomEvent(name, { detail: JSON.stringify(value ?? null) }));
}

function captureConsole() {
  function report(level: string, ...things: unknown[]) {
    if (!sessionStorage.getItem(CAPTURE_KEY)) return;
    const stack = things.find((thing) => thing instanceof Error)?.stack;
    tell(EVENTS.logged, { level, message: things.map(String).join(" "), stack });
  }
  addEventListener("error", (event) => report("error", event.error ?? event.message));
  addEventListener("unhandledrejection", (event) => report("rejection", event.reason));
  const { error } = console;
  console.error = (...things) => {
    error.apply(console, things);
    try {
      report("console", ...things);
    } catch {
      // What cannot be made a string must not break the page.
    }
  };
}

async function answer(event: Event) {
  const { id, paths } = JSON.parse((event as CustomEvent).detail);
  tell(EVENTS.located, { id, origins: await originsOf(paths.map(resolve)) });
}

export function startProbe() {
  let capturing = false;
  const captureIfAsked = () => {
    if (!capturing && sessionStorage.getItem(CAPTURE_KEY)) captureConsole();
    capturing ||= Boolean(sessionStorage.getItem(CAPTURE_KEY));
  };
  captureIfAsked();
  const listen = () => {
    document.addEventListener(EVENTS.capture, captureIfAsked);
    document.addEventListener(EVENTS.locate, answer);
  };
  listen();
  // document.open() drops every listener.
  new MutationObserver(listen).observe(document, { childList: true });
}
