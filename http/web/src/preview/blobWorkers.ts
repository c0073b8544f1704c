// Workers made from blobs, such as the one in which Vite waits for its server to come back. crook
// may be down just then, so all that such a worker needs is put in front of its own code.
import { beforeCall, beforeNew } from "./patching";
import { knownRelays } from "./ports";

declare const WORKER_SOURCE: string; // worker.ts, as build.js bundled it.

const { createObjectURL, revokeObjectURL } = URL;
/** By URL, for as long as the browser itself holds the blob. */
const blobs = new Map<string, { blob: Blob; prefixed?: string }>();

export function patchBlobWorkers() {
  URL.createObjectURL = new Proxy(createObjectURL, {
    apply(target, self, parameters) {
      const url = Reflect.apply(target, self, parameters);
      if (parameters[0] instanceof Blob) blobs.set(url, { blob: parameters[0] });
      return url;
    },
  });
  beforeCall(URL, "revokeObjectURL", ([url]) => {
    const prefixed = blobs.get(String(url))?.prefixed;
    if (prefixed) revokeObjectURL(prefixed);
    blobs.delete(String(url));
  });
  window.Worker = beforeNew(Worker, prefix);
  if ("SharedWorker" in self) window.SharedWorker = beforeNew(SharedWorker, prefix);
}

function prefix(parameters: unknown[]) {
  const known = typeof parameters[0] === "string" && blobs.get(parameters[0]);
  if (!known) return;
  const start = `self.crookRelays=${JSON.stringify(knownRelays())};${WORKER_SOURCE.trim()}`;
  known.prefixed ??= createObjectURL(new Blob([start, known.blob], { type: "text/javascript" }));
  parameters[0] = known.prefixed;
}
