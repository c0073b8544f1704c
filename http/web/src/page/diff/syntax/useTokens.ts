// Asks the worker for syntax colours. Whatever goes wrong, the text just stays plain.
import { useMemo } from "preact/hooks";
import { useLoad } from "../../ui/action";
import type { Line } from "../parse";
import type { Language } from "./grammars";
import { languageOf } from "./languages";
import { sourceOf, type Token } from "./tokens";
import type { Job, Report } from "./worker";

const LONGEST_TEXT = 500_000;
const LOAD_TIME = 30_000;
const WORK_TIME = 5000;
/** How long a worker that could not load is left alone, so that each hunk does not ask again. */
const REST_TIME = 10_000;

let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();
const failedAt = new Map<Language, number>();

function run(job: Job): Promise<Token[][]> {
  return new Promise((resolve) => {
    let timer = setTimeout(giveUp, LOAD_TIME);

    function giveUp() {
      clearTimeout(timer);
      worker?.terminate(); // It may be stuck, and it would remember a failed import.
      worker = undefined;
      failedAt.set(job.language, Date.now());
      resolve([]);
    }

    worker ??= new Worker("syntax.js", { type: "module" });
    worker.onerror = giveUp;
    worker.onmessage = ({ data }: MessageEvent<Report>) => {
      clearTimeout(timer);
      if (data === "started") timer = setTimeout(giveUp, WORK_TIME);
      else if (data === "failed") giveUp();
      else resolve(data);
    };
    worker.postMessage(job);
  });
}

/** One job at a time, so that each deadline is its own. */
function enqueue(job: Job, signal: AbortSignal): Promise<Token[][]> {
  const isResting = () => Date.now() - (failedAt.get(job.language) ?? 0) < REST_TIME;
  const result = queue.then(() => (signal.aborted || isResting() ? [] : run(job)));
  queue = result.catch(() => {});
  return result;
}

function useSide(language: Language | undefined, lines: Line[]): [Line, Token[] | undefined][] {
  const text = language && lines.length ? sourceOf(language, lines) : "";
  const { value } = useLoad(
    async (signal) =>
      language && text && text.length <= LONGEST_TEXT ? enqueue({ language, text }, signal) : [],
    [language, text],
  );
  return lines.map((line, at) => [line, value?.[at + 1]]);
}

/** The tokens of lines that follow each other. The old side and the new are each read alone. */
export function useTokens(path: string, lines: Line[]): Map<Line, Token[] | undefined> {
  const language = useMemo(() => languageOf(path), [path]);
  const hasOld = lines.some((line) => line.sign === "-");
  const old = useSide(language, hasOld ? lines.filter((line) => line.sign !== "+") : []);
  const now = useSide(
    language,
    lines.filter((line) => line.sign !== "-"),
  );
  return new Map([...old, ...now]);
}
