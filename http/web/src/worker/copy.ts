// A copy of the page's own files. It stands in when crook is slow or away, so that the page opens
// and can say so.

const CACHE = "shell";
const PATIENCE = 3000;
const COPY_DEADLINE = 30_000;
/** Each release has files of new names, and those of old ones must not pile up. */
const MOST_FILES = 150;
const KINDS = ["document", "script", "style"];
const ENTRY_POINTS = ["./", "app.js", "style.css"];
/** A reply varies by Origin, which a page's request for a module has and the worker's lacks. */
const ANY_HEADERS = { ignoreVary: true };
/** Such a name holds a hash of the file's content, so its copy is never out of date. */
const HASHED_NAME = /-[A-Z\d]{8}\.js$/;
/** As esbuild writes it. */
const STATIC_IMPORT = /(?:from|import)"\.\/(chunk-\w+\.js)"/g;

/** The last page that was opened from the copy. Its files do not wait for crook one by one. */
let openedFromCopy = "";

/** A query may hold a token, and the page's own files have none. */
export function isOfPage({ destination, url }: Request): boolean {
  return KINDS.includes(destination) && !new URL(url).search;
}

async function fetchAndKeep(cache: Cache, name: string) {
  const response = await fetch(name, { signal: AbortSignal.timeout(COPY_DEADLINE) });
  if (!response.ok) throw new Error(`${name} was refused.`);
  await keep(cache, name, response);
}

/** A script's imports go first, so that the copy never has a script that cannot run. */
async function keep(cache: Cache, name: RequestInfo, response: Response) {
  for (const [, imported = ""] of (await response.clone().text()).matchAll(STATIC_IMPORT)) {
    if (!(await cache.match(imported, ANY_HEADERS))) await fetchAndKeep(cache, imported);
  }
  await cache.put(name, response);
  for (const oldest of (await cache.keys()).slice(0, -MOST_FILES)) await cache.delete(oldest);
}

/** The first visit's files have loaded before there is a worker to see them. */
export async function copyPage() {
  const cache = await caches.open(CACHE);
  await Promise.allSettled(ENTRY_POINTS.map((name) => fetchAndKeep(cache, name)));
}

export async function networkFirst(event: FetchEvent): Promise<Response> {
  const { request } = event;
  const cache = await caches.open(CACHE);
  const copy = await cache.match(request, ANY_HEADERS);
  const isFromCopy = openedFromCopy && event.clientId === openedFromCopy;
  // After an upgrade, only the copy has the files that an older app.js asks for.
  if (copy && (isFromCopy || HASHED_NAME.test(request.url))) {
    event.waitUntil(fetchAndKeep(cache, request.url).catch(() => {}));
    return copy;
  }
  const fresh = fetch(request).then((response) => {
    if (response.ok) event.waitUntil(keep(cache, request, response.clone()).catch(() => {}));
    return response.status >= 500 && copy ? copy : response; // A proxy's, while crook is down.
  });
  if (!copy) return fresh;
  event.waitUntil(fresh.catch(() => {}));
  const late = new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE, copy));
  const answer = await Promise.race([fresh.catch(() => copy), late]);
  if (answer === copy && request.mode === "navigate") openedFromCopy = event.resultingClientId;
  return answer;
}
