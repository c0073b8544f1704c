// Reads that recover by themselves: a failed one keeps its last value, says so, and tries again.
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { ApiError } from "../api";
import { retried } from "../follow";
import { Store } from "../store";

const BUSY = [408, 429];
const CONFLICT = 409;

export interface Read<T> {
  /** The last answer, which outlasts a failure. */
  value?: T;
  /** The daemon's answer was no, for this reason. */
  refusal?: string;
  /** Why the last attempt got no answer. Another is on its way. */
  failure?: string;
}

/** Why each read on the screen is failing, for the warning in the bar. */
export const failures = new Store<string[]>([]);

export function isRefusal(error: unknown): error is ApiError {
  const status = error instanceof ApiError ? error.status : 0;
  return status >= 400 && status < 500 && !BUSY.includes(status);
}

export function afterError<T>(before: Read<T>, error: unknown): Read<T> {
  if (isRefusal(error)) return { refusal: error.message };
  const failure = error instanceof ApiError ? error.message : "crook's answer broke off.";
  return { value: before.value, failure };
}

export function useWarning(failure: string | undefined) {
  useEffect(() => {
    if (!failure) return;
    failures.value = [...failures.value, failure];
    return () => {
      failures.value = failures.value.toSpliced(failures.value.indexOf(failure), 1);
    };
  }, [failure]);
}

/**
 * Loads now, and again when an input changes. Unlike `useLoad` it lets a load finish first, so
 * that a stream of edits cannot starve a slow link. To load another thing, change the caller's key.
 */
export function useRead<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[]): Read<T> {
  const [state, setState] = useState<Read<T>>({});
  const latest = useRef(load);
  latest.current = load;

  const { reload, leaving } = useMemo(() => {
    const leaving = new AbortController();
    const reload = retried(async () => {
      try {
        setState({ value: await latest.current(leaving.signal) });
      } catch (error) {
        setState((before) => afterError(before, error));
        // A pane that has left the work tree may be back before the diff has noticed.
        if (!isRefusal(error) || error.status === CONFLICT) throw error;
      }
    }, leaving.signal);
    return { reload, leaving };
  }, []);

  useLayoutEffect(() => () => leaving.abort(), []);
  useEffect(() => void reload(), inputs);
  useWarning(state.failure);
  return state;
}
