// From a place in the code that a dev server made, to the place in the project's file.
import { FlattenMap, originalPositionFor, type TraceMap } from "@jridgewell/trace-mapping";
import type { SourceLocation } from "../wire";

export interface DebugSource {
  fileName: string;
  lineNumber: number;
  columnNumber?: number;
}

interface Module {
  code: string;
  map: TraceMap;
}

/** What made an element, for finding its call in a module that has been edited since. */
interface Made {
  /** Undefined for a component. */
  tag?: string;
  ownerCode?: string;
}

interface Position {
  line: number;
  column: number;
}

export const LIBRARY = /node_modules|jsx-dev-runtime/;
const FETCH_DEADLINE = 3000;
const FRAME = /((?:https?|about):\/\/.+?):(\d+):(\d+)\)?$/;
const ON_SERVER = /^about:\/\/React\/\w+\/(.+)\?\d+$/;
/** Vite's React plugins write the file's whole path, and each element's place, into the code. */
const FILE_NAME = /(?:_jsxFileName\w* =|\bfileName:) ("\/(?:[^"\\]|\\u\w{4})+")/;
const WRITTEN_LINE = /lineNumber: (\d+),\s*columnNumber/g;
const ESBUILD_ELEMENT = "/* @__PURE__ */ jsxDEV(";
/** A call that makes an element, as Vite serves it, with its tag or else the name it renders. */
const ELEMENT_CALL = /\b_?jsxDEV\d*\(\s*(?:"([^"]+)"|([\w$]+))?/g;
/** A module's own name for a string, or for a choice or a table of them. */
const STRING_NAME = /(?<=^(?:export )?(?:const|let|var) )[\w$]+(?= = [^;(]*")/gm;
const RETURNED = /(?:\breturn|=>)\s*(?:\/\*[^*]*\*\/\s*)?$/;

/** Shown by its last few folders. The daemon makes the whole path one in the work tree. */
export function located(path: string, line: number, column?: number): SourceLocation {
  if (!path.startsWith("/")) return { file: path, line, column };
  const parts = path.split("/").slice(1);
  const from = parts.slice(-5).includes("src") ? parts.lastIndexOf("src") : -2;
  return { file: parts.slice(from).join("/"), absolute: path, line, column };
}

async function loadModule(url: string): Promise<Module | undefined> {
  const signal = AbortSignal.timeout(FETCH_DEADLINE);
  const [, filename] = url.match(ON_SERVER) ?? [];
  if (filename) {
    // A server component's code never reaches the browser, but Next.js serves its map.
    const link = `/__nextjs_source-map?${new URLSearchParams({ filename })}`;
    return { code: "", map: new FlattenMap(await (await fetch(link, { signal })).text()) };
  }
  const code = await (await fetch(url, { signal })).text();
  const link = [...code.matchAll(/\/\/# sourceMappingURL=(\S+)/g)].at(-1)?.[1];
  if (!link) return;
  // A page's policy may forbid fetching a data URL.
  const json = link.startsWith("data:")
    ? new TextDecoder().decode(
        Uint8Array.from(atob(link.split(",")[1] ?? ""), (c) => c.charCodeAt(0)),
      )
    : await (await fetch(new URL(link, url), { signal })).text();
  return { code, map: new FlattenMap(json, url) };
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

function wholePathOf({ code, map }: Module, path: string): string | undefined {
  const written = map.sources.length === 1 ? code.match(FILE_NAME)?.[1] : undefined;
  const whole: string | undefined = written && JSON.parse(written);
  return whole?.endsWith(`/${path.split("/").at(-1)}`) ? whole : undefined;
}

/** How far off the lines that esbuild wrote are: the first element's, against the source map's. */
function preambleOf({ code, map }: Module): number {
  const lines = code.split("\n");
  const at = lines.findIndex((line) => line.includes(ESBUILD_ELEMENT));
  const column = lines[at]?.indexOf(ESBUILD_ELEMENT);
  const written = [...code.matchAll(WRITTEN_LINE)].map(([, line]) => Number(line));
  if (column === undefined || !written.length) return 0;
  const first = originalPositionFor(map, {
    line: at + 1,
    column: column + ESBUILD_ELEMENT.length - 2,
  });
  return first.line ? Math.max(0, Math.min(...written) - first.line) : 0;
}

/** The names that may hold a tag: the module's strings, and what the owner does more than render. */
function variablesIn(code: string, ownerCode = ""): Set<string | undefined> {
  const rest = ownerCode.replace(ELEMENT_CALL, "").replace(/"(?:[^"\\\n]|\\.)*"/g, "");
  return new Set([...(code.match(STRING_NAME) ?? []), ...(rest.match(/[\w$]+/g) ?? [])]);
}

/** Where the call that was at `position` is in today's code. Undefined if that cannot be told. */
function callNow(code: string, position: Position, { tag, ownerCode }: Made): Position | undefined {
  const calls = [...code.matchAll(ELEMENT_CALL)];
  if (!calls.length) return position;
  const variables = variablesIn(code, ownerCode);
  const alike = calls
    .filter(([, written, name]) => written === tag || variables.has(name))
    .map((call) => call.index);
  const above = code.split("\n", position.line - 1);
  const offset = above.reduce((sum, line) => sum + line.length + 1, position.column);
  if (calls.some((call) => call.index === offset && (call[1] ?? tag) === tag)) return position;

  const start = ownerCode ? code.indexOf(ownerCode) : -1;
  if (!ownerCode || start < 0) return;
  const inOwner = alike.filter((at) => at >= start && at < start + ownerCode.length);
  const returned = inOwner.filter((at) => RETURNED.test(code.slice(at - 40, at)));
  const [only, another] = returned.length ? returned : inOwner;
  if (only === undefined || another !== undefined) return;
  const lines = code.slice(0, only).split("\n");
  return { line: lines.length, column: lines.at(-1)?.length ?? 0 };
}

/** Fetches each module once. They change as the agent works, so it lasts for one question. */
export class Modules {
  private loaded = new Map<string, Promise<Module | undefined>>();

  private load(url: string): Promise<Module | undefined> {
    const module = this.loaded.get(url) ?? loadModule(url).catch(() => undefined);
    this.loaded.set(url, module);
    return module;
  }

  /**
   * React 19 keeps only the stack of the call that made an element. Give `made` if that may be
   * from before an edit. Where the call cannot be found again, the answer is the file alone.
   */
  async callerIn(stack = "", made?: Made): Promise<SourceLocation | undefined> {
    for (const text of stack.split("\n").slice(0, 4)) {
      const [, url, line, column] = text.match(FRAME) ?? [];
      const module = url && !LIBRARY.test(url) && (await this.load(url));
      if (!module) continue;
      const position = { line: Number(line), column: Number(column) - 1 };
      const { code, map } = module;
      const isOneFile = map.sources.length === 1;
      const now = made && isOneFile ? callNow(code, position, made) : position;
      const found = now && originalPositionFor(map, now);
      const source = found ? found.source : map.resolvedSources[0];
      if (!source || LIBRARY.test(source)) continue;
      const path = wholePathOf(module, pathIn(source)) ?? pathIn(source);
      return found?.line ? located(path, found.line, found.column + 1) : located(path, 0);
    }
  }

  /** Earlier ones keep the place, but version 4 of Vite's plugin counts its own lines too. */
  async corrected(known: DebugSource): Promise<SourceLocation | undefined> {
    const { fileName, lineNumber, columnNumber } = known;
    if (LIBRARY.test(fileName)) return;
    const client = document.querySelector<HTMLScriptElement>('script[src$="/@vite/client"]');
    const module = client && (await this.load(new URL(`../@fs${fileName}`, client.src).href));
    return located(fileName, lineNumber - (module ? preambleOf(module) : 0), columnNumber);
  }
}
