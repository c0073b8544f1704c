// Where an element is written, from what frameworks leave on it in development.
// This must run among the page's own scripts.
import { FlattenMap, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import type { Selection, SourceLocation, Usage } from "../wire";
import { parentOf } from "./paths";

export type Origin = Pick<Selection, "source" | "usedAt">;

interface Fiber {
  return?: Fiber;
  type?: Component;
  name?: string; // Of a server component, which has no fiber.
  owner?: Fiber;
  debugStack?: Error;
  memoizedProps?: { __source?: DebugSource };
  _debugOwner?: Fiber;
  _debugSource?: DebugSource;
  _debugStack?: Error;
}

interface Component {
  displayName?: string;
  name?: string;
  render?: Component;
  __name?: string;
  __file?: string;
}

interface DebugSource {
  fileName: string;
  lineNumber: number;
  columnNumber?: number;
}

interface VueInstance {
  type: Component;
  parent?: VueInstance;
  vnode: VueNode;
}

interface VueNode {
  /** Whose template it is in. For a slot's content, that is not the component around it. */
  ctx?: VueInstance;
}

interface Module {
  map: TraceMap;
  /** The file's whole path, which Vite's React plugins write into the code. */
  absolute?: string;
}

const MAX_OWNERS = 30;
const MAX_USAGES = 3;
const FETCH_DEADLINE = 3000;
const FRAME = /(https?:\/\/.+?):(\d+):(\d+)\)?$/;
const LIBRARY = /node_modules|jsx-dev-runtime/;
const FILE_NAME = /(?:_jsxFileName\w* =|\bfileName:) "(\/[^"\\]+)"/;

/** Shown by its last few folders. The daemon makes the whole path one in the work tree. */
function located(path: string, line: number, column?: number): SourceLocation {
  if (!path.startsWith("/")) return { file: path, line, column };
  const parts = path.split("/").slice(1);
  const from = parts.slice(-5).includes("src") ? parts.lastIndexOf("src") : -2;
  return { file: parts.slice(from).join("/"), absolute: path, line, column };
}

function fromAttributes(element: Element): SourceLocation | undefined {
  const marked = element.closest("[data-inspector-relative-path], [data-v-inspector]");
  const attribute = (name: string) => marked?.getAttribute(`data-${name}`) ?? "";
  const written =
    attribute("v-inspector") ||
    `${attribute("inspector-relative-path")}:${attribute("inspector-line")}:${attribute("inspector-column") || 0}`;
  const [, file, line, column] = written.match(/^(.+):(\d+):(\d+)$/) ?? [];
  return file ? located(file, Number(line), Number(column)) : undefined;
}

async function loadModule(url: string): Promise<Module | undefined> {
  const signal = AbortSignal.timeout(FETCH_DEADLINE);
  const code = await (await fetch(url, { signal })).text();
  const link = [...code.matchAll(/\/\/# sourceMappingURL=(\S+)/g)].at(-1)?.[1];
  if (!link) return;
  // A page's policy may forbid fetching a data URL.
  const json = link.startsWith("data:")
    ? new TextDecoder().decode(
        Uint8Array.from(atob(link.split(",")[1] ?? ""), (c) => c.charCodeAt(0)),
      )
    : await (await fetch(new URL(link, url), { signal })).text();
  const map = new FlattenMap(json, url);
  return { map, absolute: map.sources.length === 1 ? code.match(FILE_NAME)?.[1] : undefined };
}

/** The path in a source map's URL: a whole one, or one from the server's base or the project. */
function pathIn(url: string): string {
  const path = url
    .replace(/\?.*/, "")
    .replace(/^https?:.*?\/@fs\/|^file:\/\/\//, "/")
    .replace(/^[\w-]+:\/\/[^/]*\/(\.\/|\[project\]\/)?/, "");
  return path.replace(/(%[0-9a-f]{2})+/gi, (escaped) => {
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped;
    }
  });
}

/** Fetches each module once. They change as the agent works, so it lasts for one question. */
class Modules {
  private loaded = new Map<string, Promise<Module | undefined>>();

  /** React 19 keeps only the stack of the call that made an element. */
  async callerIn(stack = ""): Promise<SourceLocation | undefined> {
    for (const text of stack.split("\n").slice(0, 4)) {
      const [, url, line, column] = text.match(FRAME) ?? [];
      if (!url || LIBRARY.test(url)) continue;
      if (!this.loaded.has(url))
        this.loaded.set(
          url,
          loadModule(url).catch(() => undefined),
        );
      const module = await this.loaded.get(url);
      const position = { line: Number(line), column: Number(column) - 1 };
      const found = module && originalPositionFor(module.map, position);
      if (!found?.source || LIBRARY.test(found.source)) continue;
      const path = pathIn(found.source);
      const isSameFile = module?.absolute?.endsWith(`/${path.split("/").at(-1)}`);
      return located((isSameFile && module?.absolute) || path, found.line, found.column + 1);
    }
  }
}

function property<T>(element: Element | null, prefix: string): T | undefined {
  if (!element) return;
  const key = Object.getOwnPropertyNames(element).find((name) => name.startsWith(prefix));
  return key ? Reflect.get(element, key) : property(parentOf(element), prefix);
}

function nameOf(component?: Component): string | undefined {
  const name = component?.displayName || component?.__name || component?.name;
  const inner = component?.render?.name;
  return name || component?.__file?.match(/([^/]+)\.vue$/)?.[1] || inner || undefined;
}

/** The project's places that made an element: its own, then where each component is used. */
async function reactTrail(element: Element, modules: Modules): Promise<Usage[]> {
  const trail: Usage[] = [];
  let fiber =
    property<Fiber>(element, "__reactFiber$") ??
    property<Fiber>(element, "__reactInternalInstance$");
  for (let step = 0; fiber && step < MAX_OWNERS && trail.length <= MAX_USAGES; step++) {
    const known = fiber._debugSource ?? fiber.memoizedProps?.__source;
    const source = known
      ? located(known.fileName, known.lineNumber, known.columnNumber)
      : await modules.callerIn((fiber._debugStack ?? fiber.debugStack)?.stack);
    if (source && !LIBRARY.test(known?.fileName ?? ""))
      trail.push({ source, component: nameOf(fiber.type) ?? fiber.name });
    // The owner wrote it. The parent may only have been handed it, so that is the last resort.
    fiber = fiber._debugOwner ?? fiber.owner ?? (trail.length ? undefined : fiber.return);
  }
  return trail;
}

function vueTrail(element: Element): Usage[] {
  const trail: Usage[] = [];
  let writer =
    property<VueNode>(element, "__vnode")?.ctx ??
    property<VueInstance>(element, "__vueParentComponent");
  let component: string | undefined;
  for (let step = 0; writer && step < MAX_OWNERS && trail.length <= MAX_USAGES; step++) {
    const file = writer.type.__file;
    if (file && !LIBRARY.test(file)) trail.push({ source: located(file, 0), component });
    component = nameOf(writer.type);
    writer = writer.vnode.ctx ?? writer.parent;
  }
  return trail;
}

export function originsOf(elements: (Element | null)[]): Promise<Origin[]> {
  const modules = new Modules();
  async function originOf(element: Element): Promise<Origin> {
    const react = await reactTrail(element, modules);
    const [own, ...usedAt] = react.length ? react : vueTrail(element);
    return {
      source: fromAttributes(element) ?? own?.source,
      usedAt: usedAt.length ? usedAt : undefined,
    };
  }
  return Promise.all(
    elements.map((element) => (element ? originOf(element).catch(() => ({})) : {})),
  );
}
