// The service worker. It keeps the page's own files, so that the page can open and say it is offline.
declare const self: ServiceWorkerGlobalScope;

const SHELL = "shell";
const SHELL_PARTS = ["document", "script", "style"];

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { request } = event;
  // A query may hold a token, and the page's own files have none.
  if (SHELL_PARTS.includes(request.destination) && !new URL(request.url).search) {
    event.respondWith(networkFirst(request));
  }
});

async function networkFirst(request: Request): Promise<Response> {
  const cache = await caches.open(SHELL);
  try {
    const response = await fetch(request);
    if (response.ok) await cache.put(request, response.clone());
    return response;
  } catch {
    return (await cache.match(request)) ?? Response.error();
  }
}

export {};
