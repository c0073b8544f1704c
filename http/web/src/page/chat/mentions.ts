// Finds what may be a file's path or an address in an agent's words.
// Only crook knows whether a path is a file, so this errs towards finding too many.
import { IS_AT_DESK } from "../desk";

/** A `url` is on crook's machine, and `elsewhere` is an address that any device can open. */
export type Mention = { path: string; line?: number } | { url: URL } | { elsewhere: string };

const LOCAL_HOST = String.raw`(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\])`;
const IS_LOCAL = new RegExp(`^${LOCAL_HOST}$`);
/** These too would lead to the phone itself, but the relay does not serve them. */
const IS_LOOPBACK = /(^|\.)localhost\.?$|^127(\.\d+){3}$/;
const IN_URL = String.raw`[^\s<>"\x60—…“”‘’、。，；：！？（）「」]`;
const ADDRESS = String.raw`(?:https?://${LOCAL_HOST}(?::\d+)?|${LOCAL_HOST}:\d+)(?![\w@-]|[.:]\w)(?:[/?#]${IN_URL}*)?`;
const LINE = String.raw`(?::(\d+)(?:[:\-–]\d+)*|#L(\d+)(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|\((\d+),\d+\))`;
// A part may be in brackets, as in app/(shop)/[id]/page.tsx.
const PART = String.raw`(?:[\p{L}\p{M}\p{N}_.@+~$\-]|\[{1,2}[\w.\-]+\]{1,2}(?=[/.][\w[(+])|\([\w.\-]+\)(?=/))+`;
const PATH = `(?:file://)?/?${PART}(?:/${PART})*${LINE}?`;
const OTHER_URL = String.raw`(?!file:)[a-z][a-z\d+]{0,20}://${IN_URL}+`;
const IN_TEXT = new RegExp(`(?<address>${ADDRESS}|${OTHER_URL})|${PATH}`, "giu");
const WITH_LINE = new RegExp(`^(.+?)${LINE}?$`, "u");
const LOOKS_LIKE_A_FILE = /\/.*[^/]$|\.\p{L}[\p{L}\d_-]*$|^[A-Z]\w*file$|^(README|LICENSE)$/u;
const LONGEST_PATH = 1024;

function address(text: string): Mention | undefined {
  try {
    const url = new URL(/^mailto:|^[a-z\d+]+:\/\//i.test(text) ? text : `http://${text}`);
    if (!/^(https?|mailto):$/.test(url.protocol)) return undefined;
    if (IS_LOCAL.test(url.hostname)) return url.username ? undefined : { url };
    return IS_LOOPBACK.test(url.hostname) && !IS_AT_DESK ? undefined : { elsewhere: url.href };
  } catch {
    return undefined;
  }
}

/** Takes all of the text for a path, and perhaps a line. */
function filePath(text: string): Mention | undefined {
  if (text.length > LONGEST_PATH) return undefined;
  const [, path, ...lines] = text.replace(/^file:\/\//, "").match(WITH_LINE) ?? [];
  return path ? { path, line: Number(lines.find(Boolean)) || undefined } : undefined;
}

/** Where a Markdown link leads. */
export function linkTarget(target: string): Mention | undefined {
  if (/^(https?:\/\/|mailto:|#)/i.test(target) || new RegExp(`^${ADDRESS}$`, "iu").test(target))
    return address(target);
  const withoutHeading = target.replace(/#(?!L\d).*/, "");
  try {
    return filePath(decodeURIComponent(withoutHeading));
  } catch {
    return filePath(withoutHeading);
  }
}

/** Leaves out the sentence's own punctuation, and a bracket that opened before the mention. */
function trimmed(text: string): string {
  let end = text.length;
  const count = (mark: string) => text.slice(0, end).split(mark).length;
  const closesOuter = (last: string, pair: string) =>
    last === pair[1] && count(last) > count(pair.charAt(0));
  while (end) {
    const last = text.charAt(end - 1);
    if (!".,;:!?'*".includes(last) && !closesOuter(last, "()") && !closesOuter(last, "[]")) break;
    end--;
  }
  return text.slice(0, end);
}

export function* mentionsIn(text: string): Generator<{ at: number; end: number } & Mention> {
  for (const { 0: match, index: at, groups } of text.matchAll(IN_TEXT)) {
    if (match.length > LONGEST_PATH * 4) continue;
    const words = trimmed(match);
    const mention = groups?.address ? address(words) : filePath(words);
    if (mention && (!("path" in mention) || LOOKS_LIKE_A_FILE.test(mention.path)))
      yield { at, end: at + words.length, ...mention };
  }
}

/** Inline code that is all one path may have spaces in it. */
export function pathWithSpaces(code: string): Mention | undefined {
  if (code.length > LONGEST_PATH) return undefined;
  return /^[^\s]*\/[^\s]*( [^\s-][^\s]*)+\.\w+(:\d+)?$/.test(code) ? filePath(code) : undefined;
}
