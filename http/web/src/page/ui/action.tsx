import { useEffect, useRef, useState } from "preact/hooks";
import { NoReply } from "../../requestKeys";
import { ApiError } from "../api";
import { NOT_LOADED, UNFORESEEN } from "../failures";
import { isOffline, outage } from "../reach";
import { toast, useOwnSheet } from "./Sheet";

// As Chrome, Firefox and Safari word it.
const FAILED_IMPORT = /dynamically imported module|importing a module script/i;

/** A sentence for the person. The browser's own errors, such as a TypeError, are never that. */
export function messageOf(error: unknown): string {
  if (error instanceof NoReply && isOffline()) {
    return "You are offline. Connect to a network, then try again: it will not be done twice.";
  }
  // The page's own errors are all of the plain kind, or extend it.
  if (error instanceof Error && error.name === "Error") return error.message;
  if (FAILED_IMPORT.test(String(error))) return NOT_LOADED;
  console.error(error);
  return UNFORESEEN;
}

/**
 * Something that a tap starts. A second tap does nothing while the first is under way.
 * `isInDoubt` says that the last one got no reply, so the next is its retry.
 * A failure that comes after its sheet has closed is told in a toast.
 */
export function useAction<Arguments extends unknown[]>(
  work: (...args: Arguments) => Promise<unknown>,
) {
  const [state, setState] = useState({ busy: false, error: "", isInDoubt: false });
  const running = useRef(false);
  const own = useOwnSheet();

  async function run(...args: Arguments) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: "", isInDoubt: false });
    const outcome = await work(...args).then(
      () => ({ error: "", isInDoubt: false }),
      (error) => ({ error: messageOf(error), isInDoubt: error instanceof NoReply }),
    );
    running.current = false;
    if (outcome.error && own.opening && !own.isOpen()) {
      toast(`About “${own.opening.title}”: ${outcome.error}`);
    }
    setState({ busy: false, ...outcome });
  }

  return { ...state, run };
}

/** Loads again when an input changes, and keeps the last value meanwhile. So too after an outage. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  const [returns, setReturns] = useState(0);
  useEffect(() => {
    const attempt = new AbortController();
    const { signal } = attempt;
    load(signal).then(
      (value) => signal.aborted || setState({ value }),
      (error) => {
        if (signal.aborted) return;
        setState({ error: messageOf(error) });
        if (error instanceof ApiError && error.status) return;
        signal.onabort = outage.subscribe(() => outage.value || setReturns(returns + 1));
      },
    );
    return () => attempt.abort();
  }, [returns, ...inputs]);
  return state;
}

/** Loads again `pause` ms after each answer. A fixed beat would cancel every load on a slow link. */
export function usePoll<T>(
  pause: number,
  load: (signal: AbortSignal) => Promise<T>,
  inputs: unknown[],
) {
  const [looks, setLooks] = useState(0);
  const state = useLoad(load, [looks, ...inputs]);
  useEffect(() => {
    if (!("value" in state || "error" in state)) return;
    const timer = setInterval(() => {
      if (document.hidden) return;
      clearInterval(timer);
      setLooks((count) => count + 1);
    }, pause);
    return () => clearInterval(timer);
  }, [state]);
  return state;
}

export function Problem({ text }: { text?: string }) {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}
