// A copy of the page's own files, from which it opens without waiting for crook. The page and the
// worker both renew it. Every file but the index has a hash in its name, and the index is replaced
// last, so the copy is always one whole build.

const CACHE = "shell";
/** Not "./", where earlier releases kept an index whose files crook no longer has. */
const INDEX = "index";
const DEADLINE = 30_000;
/** Each release has files of new names, and those of old ones must not pile up. */
const MOST_FILES = 150;
/** A reply varies by Origin, which a page's request for a module has and the worker's lacks. */
const ANY_HEADERS = { ignoreVary: true, cacheName: CACHE };
export const HASHED_NAME = /-[A-Z\d]{8}\.(js|css)$/;
// As build.js writes them. The index names every file that the first screen needs.
const BUILD = /<meta name="crook-build" content="(\w+)">/;
const NAMED_FILE = /(?<=(?:src|href)=")[\w-]+\.(?:js|css)(?=")/g;

/** Where storage fails, there is no copy. */
export function copyOf(file: RequestInfo = INDEX): Promise<Response | undefined> {
  return caches.match(file, ANY_HEADERS).catch(() => undefined);
}

/** Throws for what is not that file, such as a proxy's sign-in page. */
export async function keepFile(file: RequestInfo, response: Response) {
  if (!response.ok || !/javascript|css/.test(response.headers.get("Content-Type") ?? "")) {
    throw new Error(`${response.url} was refused.`);
  }
  await (await caches.open(CACHE)).put(file, response);
}

/** Makes the copy that of the page which crook serves. If it throws, the old one is still whole. */
export async function renewCopy() {
  const signal = AbortSignal.timeout(DEADLINE);
  // Through its own cache, a browser would queue this behind an earlier one on a dead connection.
  const response = await fetch("./", { signal, redirect: "manual", cache: "no-store" });
  if (response.status >= 500) throw new Error("crook is away."); // A proxy says so.
  const [cache, index] = [await caches.open(CACHE), await response.clone().text()];
  // Something else answers there, such as a sign-in page. The next opening must show it.
  if (!response.ok || !BUILD.test(index)) return void (await cache.delete(INDEX, ANY_HEADERS));
  if (index === (await (await copyOf())?.text())) return;
  // A file that is there already is put again, which makes it the last to be dropped.
  const keep = async (name: string) =>
    keepFile(name, (await copyOf(name)) ?? (await fetch(name, { signal })));
  try {
    await Promise.all((index.match(NAMED_FILE) ?? []).map(keep));
    await cache.put(INDEX, response);
  } catch (error) {
    if ((error as Error).name !== "QuotaExceededError") throw error;
    await caches.delete(CACHE); // Or the old build would be opened for good.
  }
  for (const oldest of (await cache.keys()).slice(0, -MOST_FILES)) await cache.delete(oldest);
}
