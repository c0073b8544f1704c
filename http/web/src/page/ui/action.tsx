import { useEffect, useRef, useState } from "preact/hooks";
import { NoReply } from "../../requestKeys";

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Something that a tap starts. A second tap does nothing while the first is under way.
 * `isInDoubt` says that the last one got no reply, so the next is its retry.
 */
export function useAction<Arguments extends unknown[]>(
  work: (...args: Arguments) => Promise<unknown>,
) {
  const [state, setState] = useState({ busy: false, error: "", isInDoubt: false });
  const running = useRef(false);

  async function run(...args: Arguments) {
    if (running.current) return;
    running.current = true;
    setState({ busy: true, error: "", isInDoubt: false });
    const outcome = await work(...args).then(
      () => ({ error: "", isInDoubt: false }),
      (error) => ({ error: messageOf(error), isInDoubt: error instanceof NoReply }),
    );
    running.current = false;
    setState({ busy: false, ...outcome });
  }

  return { ...state, run };
}

/** Loads again when an input changes, and keeps the last value meanwhile. */
export function useLoad<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]) {
  const [state, setState] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    const attempt = new AbortController();
    const { signal } = attempt;
    load(signal).then(
      (value) => signal.aborted || setState({ value }),
      (error) => signal.aborted || setState({ error: messageOf(error) }),
    );
    return () => attempt.abort();
  }, inputs);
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
