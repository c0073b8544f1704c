// A pane's diff, kept current.
import { useEffect, useState } from "preact/hooks";
import type { Diff } from "../../wire";
import { get, longPoll } from "../api";
import { follow, type Link, retried } from "../follow";
import { afterError, isRefusal, type Read, useWarning } from "./reads";
import type { DiffQuery } from "./views";

export interface FollowedDiff extends Read<Diff> {
  /** The last diff read for any query. It names the work tree while another view loads. */
  latest?: Diff;
}

export function useDiff(pane: string, wanted: DiffQuery): FollowedDiff {
  const key = JSON.stringify(wanted);
  const [state, setState] = useState<{ key?: string; read: Read<Diff> }>({ read: {} });
  const [latest, setLatest] = useState<Diff>();
  const [link, setLink] = useState<Link>("connecting");

  useEffect(() => {
    const query = { pane, ...wanted };
    const poll = longPoll("diff", query);
    const leaving = new AbortController();
    // A retry and a long poll can be under way together, and the older must not win.
    let answers = 0;

    async function apply(answer: Promise<Diff | undefined>, signal: AbortSignal, held = false) {
      const answersBefore = answers;
      const isWanted = () => !signal.aborted && (held || answers === answersBefore);
      try {
        const diff = await answer;
        if (!diff || !isWanted()) return;
        answers++;
        setState({ key, read: { value: diff } });
        setLatest(diff);
      } catch (error) {
        if (!isWanted()) throw error;
        if (isRefusal(error)) await locate(signal);
        if (!signal.aborted)
          setState((old) => ({ key, read: afterError(old.key === key ? old.read : {}, error) }));
        throw error;
      }
    }

    /** A refusal does not say where the pane is, and its reason may be that the pane has moved. */
    async function locate(signal: AbortSignal) {
      const place = await get("diff", { pane, context: true }, signal).catch(() => undefined);
      if (place) setLatest(place);
    }

    const { signal } = leaving;
    const reload = retried(() => apply(get("diff", query, signal), signal), signal);
    const stop = follow({
      path: "diff/stream",
      query: { pane },
      onFrame: (frame) => frame.type === "changed" && reload(),
      onLink: setLink,
      poll: (signal, afresh) => apply(poll(signal, afresh), signal, true),
    });
    return () => {
      leaving.abort();
      stop();
    };
  }, [pane, key]);

  const read = state.key === key ? state.read : {};
  const isCutOff = link === "stale" && read.value;
  useWarning(read.failure ?? (isCutOff ? "The connection has dropped." : undefined));
  return { ...read, latest };
}
