// Workers made from blobs, such as the one in which Vite waits for its server to come back. Each
// starts from a loader that imports crook's script and then its own. Both are blobs too, because
// crook may be down just then.
import { beforeCall, beforeNew } from "./patching";
import { knownRelays } from "./ports";

declare const WORKER_SOURCE: string; // worker.ts, as build.js bundled it.

const TIME_TO_START = 60_000; // A page may revoke a URL as soon as it has made its worker.
const META_POLICY = 'meta[http-equiv="content-security-policy" i]';

const { createObjectURL, revokeObjectURL } = URL;
/** By URL, for as long as the browser itself holds the blob. A loader's URL is last of its list. */
const blobs = new Map<string, { blob: Blob; loaders: { classic?: string[]; module?: string[] } }>();

export function patchBlobWorkers() {
  URL.createObjectURL = new Proxy(createObjectURL, {
    apply(target, self, parameters) {
      const url = Reflect.apply(target, self, parameters);
      if (parameters[0] instanceof Blob) blobs.set(url, { blob: parameters[0], loaders: {} });
      return url;
    },
  });
  beforeCall(URL, "revokeObjectURL", ([url]) => {
    for (const made of Object.values(blobs.get(String(url))?.loaders ?? {}).flat()) {
      setTimeout(() => revokeObjectURL(made), TIME_TO_START);
    }
    blobs.delete(String(url));
  });
  window.Worker = beforeNew(Worker, useLoader);
  if ("SharedWorker" in self) window.SharedWorker = beforeNew(SharedWorker, useLoader);
}

function useLoader(parameters: unknown[]) {
  const [url, options] = parameters as [unknown, WorkerOptions?];
  const known = typeof url === "string" && blobs.get(url);
  // A policy that allows a blob as a worker need not allow one as an import.
  if (!known || document.querySelector(META_POLICY)) return;
  const kind = options?.type === "module" ? "module" : "classic";
  known.loaders[kind] ??= makeLoader(known.blob, kind);
  parameters[0] = known.loaders[kind].at(-1);
}

function makeLoader(own: Blob, kind: WorkerType): string[] {
  const asScript = (part: BlobPart) =>
    createObjectURL(new Blob([part], { type: "text/javascript" }));
  const crook = `self.crookRelays=${JSON.stringify(knownRelays())};${WORKER_SOURCE}`;
  const urls = [asScript(crook), asScript(own)];
  const lines = urls.map((url) =>
    kind === "module" ? `import "${url}";` : `importScripts("${url}");`,
  );
  return [...urls, asScript(lines.join("\n"))];
}
