// Workers. A mark in the query has relay/workers.py load worker.ts before the worker's own script.
import { aroundProperty, beforeNew } from "./patching";
import { parseLocal, toRelay } from "./urls";

const MARK = /[?&]crook_worker=\w+$/;

export function patchWorkers() {
  if ("Worker" in self) self.Worker = beforeNew(Worker, mark);
  if ("SharedWorker" in self) self.SharedWorker = beforeNew(SharedWorker, mark);
}

/** In a worker, show its URL as the page wrote it. */
export function hideMark() {
  for (const name of ["href", "search"]) {
    aroundProperty(Object.getPrototypeOf(location), name, { get: (url) => url.replace(MARK, "") });
  }
}

function mark(parameters: unknown[]) {
  const [given, options] = parameters as [unknown, WorkerOptions?];
  if (typeof given !== "string" && !(given instanceof URL)) return; // As under Trusted Types.
  const url = parseLocal(toRelay(given, "open"));
  if (url?.origin !== location.origin) return;
  const query = url.search.replace(MARK, "");
  const kind = options?.type === "module" ? "module" : "classic";
  url.search = `${query}${query ? "&" : "?"}crook_worker=${kind}`;
  parameters[0] = url.href;
}
