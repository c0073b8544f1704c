// Workers. A mark in the query has the relay answer with two lines, which load worker.ts and then
// the worker's own script. The path stays, so that the worker's relative URLs mean the same.
import { beforeNew } from "./patching";
import { parseLocal, toRelay } from "./urls";

const MARK = /[?&]crook_worker=\w+$/;

export function patchWorkers() {
  // An isolated page's workers need headers that only their own server knows.
  if (crossOriginIsolated) return;
  if ("Worker" in self) self.Worker = beforeNew(Worker, mark);
  if ("SharedWorker" in self) self.SharedWorker = beforeNew(SharedWorker, mark);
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
