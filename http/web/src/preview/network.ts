// fetch, XMLHttpRequest, WebSocket, EventSource and beacons.
import { aroundProperty, beforeCall, beforeNew } from "./patching";
import { noteFailure, toDesk, toRelay } from "./urls";

export function patchNetwork() {
  patchFetch();
  patchXhr();
  self.WebSocket = beforeNew(WebSocket, relayFirst("open"), watch(WebSocket));
  self.EventSource = beforeNew(EventSource, relayFirst("load"), watch(EventSource));
  beforeCall(Object.getPrototypeOf(navigator), "sendBeacon", relayFirst("load"));
  for (const { prototype } of [Request, Response, WebSocket, EventSource]) {
    aroundProperty(prototype, "url", { get: toDesk });
  }
  aroundProperty(XMLHttpRequest.prototype, "responseURL", { get: toDesk });
}

function relayFirst(use: "load" | "open") {
  return (parameters: unknown[]) => {
    if (parameters.length) parameters[0] = toRelay(parameters[0], use);
  };
}

/** A Request has its relay's URL from the start, because a body cannot be moved to another. */
function relayRequest(parameters: unknown[]) {
  const [input, init] = parameters as [unknown, RequestInit?];
  const use = init?.credentials === "omit" ? "anonymous" : "load";
  if (!(input instanceof Request)) {
    if (parameters.length) parameters[0] = toRelay(input, use);
  } else if (use === "anonymous" && input.method === "GET") {
    parameters[0] = new Request(toRelay(input.url, use), input);
  }
}

function patchFetch() {
  self.Request = beforeNew(Request, relayRequest);
  self.fetch = new Proxy(fetch, {
    apply(target, self, parameters) {
      relayRequest(parameters);
      const [input] = parameters;
      return Reflect.apply(target, self, parameters).catch((error: unknown) => {
        if (error instanceof TypeError) void noteFailure(input?.url ?? input);
        throw error;
      });
    },
  });
}

function patchXhr() {
  const urls = new WeakMap<EventTarget, string>();
  function failed(this: XMLHttpRequest) {
    void noteFailure(urls.get(this) ?? "");
  }
  beforeCall(XMLHttpRequest.prototype, "open", (parameters, request) => {
    if (parameters.length < 2) return;
    parameters[1] = toRelay(parameters[1], "load");
    urls.set(request, String(parameters[1]));
    request.addEventListener("error", failed);
  });
}

function watch({ prototype }: typeof WebSocket | typeof EventSource) {
  const actualUrl = Object.getOwnPropertyDescriptor(prototype, "url")?.get;
  return (connection: EventTarget) =>
    connection.addEventListener("error", () => noteFailure(actualUrl?.call(connection)));
}
