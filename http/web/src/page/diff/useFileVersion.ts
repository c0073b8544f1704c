// When to read a file of the work tree again.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Diff } from "../../wire";
import { get } from "../api";
import type { Where } from "../comments";
import { useRead } from "./reads";
import { splitPath } from "./views";

const REREAD_EVERY = 5000;

/** Whether git lists the file. Nothing tells of the edits to one that it ignores. */
function useIsListed({ pane, root, path, revision }: Where, diff: Diff): boolean {
  const { folder, name } = splitPath(path);
  const { value, refusal } = useRead(
    async (signal) => {
      if (revision || diff.files.some((file) => file.path === path)) return true;
      const { entries } = await get("diff/files", { pane, root, folder }, signal);
      return entries.some((entry) => entry.name === name);
    },
    [diff],
  );
  return value ?? !refusal;
}

/** A value that changes whenever the file may have: with each diff, and by the clock if ignored. */
export function useFileVersion(where: Where, diff: Diff): unknown {
  const isListed = useIsListed(where, diff);
  const [ticks, setTicks] = useState(0);
  useEffect(() => {
    if (isListed) return;
    const timer = setInterval(() => document.hidden || setTicks((it) => it + 1), REREAD_EVERY);
    return () => clearInterval(timer);
  }, [isListed]);
  const version = useMemo(() => ({}), [diff, ticks]);
  return where.revision ?? version;
}
