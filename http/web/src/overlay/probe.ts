// The part that must run among the page's own scripts: finding sources, and hearing the console.
// An extension's overlay lives apart from them, so the two speak through DOM events.
import { FlattenMap, originalPositionFor } from "@jridgewell/trace-mapping";
import type { SourceLocation } from "../wire";
import { CAPTURE_KEY, EVENTS } from "./events";
import { resolve } from "./paths";

interface Fiber {
  return?: Fiber;
  memoizedProps?: { __source?: DebugSource };
  _debugSource?: DebugSource;
  _debugStack?: Error;
}

interface DebugSource {
  fileName: string;
  lineNumber: number;
  columnNumber?: number;
}

const MAX_OWNERS = 12;
const FRAME = /(https?:\/\/.+?):(\d+):(\d+)\)?$/;
const LIBRARY = /node_modules|jsx-dev-runtime/;

function fromAttributes(element: Element): SourceLocation | undefined {
  const marked = element.closest("[data-inspector-relative-path], [data-v-inspector]");
  const attribute = (name: string) => marked?.getAttribute(`data-${name}`) ?? "";
  const written =
    attribute("v-inspector") ||
    `${attribute("inspector-relative-path")}:${attribute("inspector-line")}:${attribute("inspector-column") || 0}`;
  const [, file, line, column] = written.match(/^(.+):(\d+):(\d+)$/) ?? [];
  return file ? { file, line: Number(line), column: Number(column) } : undefined;
}

async function original(
  url: string,
  line: number,
  column: number,
): Promise<SourceLocation | undefined> {
  const signal = AbortSignal.timeout(3000);
  const code = await (await fetch(url, { signal })).text();
  const link = [...code.matchAll(/\/\/# sourceMappingURL=(\S+)/g)].at(-1)?.[1];
  if (!link) return;
  // A page's policy may forbid fetching a data URL.
  const json = link.startsWith("data:")
    ? new TextDecoder().decode(
        Uint8Array.from(atob(link.split(",")[1] ?? ""), (c) => c.charCodeAt(0)),
      )
    : await (await fetch(new URL(link, url), { signal })).text();
  const found = originalPositionFor(new FlattenMap(json, url), { line, column: column - 1 });
  if (!found.source || LIBRARY.test(found.source)) return;
  const file = found.source
    .replace(`${location.origin}/@fs`, "")
    .replace(`${location.origin}/`, "")
    .replace("file://", "");
  return { file: decodeURI(file.replace(/\?.*/, "")), line: found.line, column: found.column + 1 };
}

/** React 19 keeps only the stack of the call that made an element. */
async function fromStack(stack = ""): Promise<SourceLocation | undefined> {
  for (const text of stack.split("\n").slice(0, 4)) {
    const [, url, line, column] = text.match(FRAME) ?? [];
    if (!url?.startsWith(location.origin) || LIBRARY.test(url)) continue;
    const found = await original(url, Number(line), Number(column)).catch(() => undefined);
    if (found) return found;
  }
}

function property<T>(element: Element | null, prefix: string): T | undefined {
  if (!element) return;
  const key = Object.getOwnPropertyNames(element).find((name) => name.startsWith(prefix));
  return key ? Reflect.get(element, key) : property(element.parentElement, prefix);
}

async function locate(element: Element): Promise<SourceLocation | undefined> {
  const marked = fromAttributes(element);
  if (marked) return marked;
  let fiber =
    property<Fiber>(element, "__reactFiber$") ??
    property<Fiber>(element, "__reactInternalInstance$");
  for (let step = 0; fiber && step < MAX_OWNERS; step++, fiber = fiber.return) {
    const known = fiber._debugSource ?? fiber.memoizedProps?.__source;
    if (known) return { file: known.fileName, line: known.lineNumber, column: known.columnNumber };
    const found = await fromStack(fiber._debugStack?.stack);
    if (found) return found;
  }
  const file = property<{ type: { __file?: string } }>(element, "__vueParentComponent")?.type
    .__file;
  return file ? { file, line: 0 } : undefined;
}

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

export function startProbe() {
  let capturing = false;
  const captureIfAsked = () => {
    if (!capturing && sessionStorage.getItem(CAPTURE_KEY)) captureConsole();
    capturing ||= Boolean(sessionStorage.getItem(CAPTURE_KEY));
  };
  captureIfAsked();
  document.addEventListener(EVENTS.capture, captureIfAsked);
  document.addEventListener(EVENTS.locate, async (event) => {
    const element = resolve(JSON.parse((event as CustomEvent).detail));
    tell(EVENTS.located, element && (await locate(element).catch(() => undefined)));
  });
}
