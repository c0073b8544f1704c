// Links, forms and scripts that lead to another page. Each is changed only as it is followed.
import { actual, change } from "./attributes";
import { beforeCall } from "./patching";
import { toRelay } from "./urls";

interface NavigateEvent extends Event {
  destination: { url: string };
  navigationType: string;
}

export function patchNavigation() {
  for (const type of ["click", "auxclick", "contextmenu"]) {
    addEventListener(type, (event) => event.composedPath().forEach(relayLink), true);
  }
  beforeCall(HTMLElement.prototype, "click", (_, element) => relayLink(element));

  addEventListener("submit", ({ target, submitter }) => relayForm(target, submitter), true);
  beforeCall(HTMLFormElement.prototype, "submit", (_, form) => relayForm(form));

  beforeCall(window, "open", (parameters) => relayParameter(parameters, 0));
  for (const method of ["pushState", "replaceState"] as const) {
    beforeCall(History.prototype, method, (parameters) => relayParameter(parameters, 2));
  }
  // htmx refuses a URL of another origin than the page's, as its own server's now is.
  addEventListener("htmx:configRequest", (event) => {
    const request = (event as CustomEvent).detail;
    request.path = toRelay(request.path, "open");
  });
  // Nothing can wrap `location`, but the Navigation API can stop what it starts.
  const { navigation } = window as { navigation?: EventTarget };
  navigation?.addEventListener("navigate", (event) => redirect(event as NavigateEvent));
}

function relayParameter(parameters: unknown[], index: number) {
  if (parameters[index]) parameters[index] = toRelay(parameters[index], "open");
}

function relayAttribute(element: Element, name: string) {
  const before = actual(element, name);
  const url = before && toRelay(before, "open");
  if (url && url !== before) change(element, name, url);
}

function relayLink(target: EventTarget) {
  const isLink = [HTMLAnchorElement, HTMLAreaElement, SVGAElement].some((a) => target instanceof a);
  if (isLink) relayAttribute(target as Element, "href");
}

function relayForm(form: EventTarget | null, submitter?: HTMLElement | null) {
  if (form instanceof HTMLFormElement) relayAttribute(form, "action");
  if (submitter) relayAttribute(submitter, "formaction");
}

function redirect(event: NavigateEvent) {
  const url = toRelay(event.destination.url, "open");
  if (url === event.destination.url || !event.cancelable) return;
  event.preventDefault();
  if (event.navigationType === "replace") location.replace(url);
  else location.assign(url);
}
