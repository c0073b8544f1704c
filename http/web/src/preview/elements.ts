// Elements that load something, when a script makes or changes them.
import { actual, adoptMarks, hideChanges, MARK, setActual, standsFor, written } from "./attributes";
import { aroundProperty, beforeCall } from "./patching";
import { relayStyles } from "./styles";
import { toRelay, toRelayIn } from "./urls";

const URL_IN_LIST = /(?<![^\s,])(?:https?:)?\/\/\S*[^\s,]/gi;
const URL_IN_SRC = /(?<=<[^<>]*\ssrc=["']?)(?:https?:)?\/\/[^"'\s>]+/gi;
const LOADING: [{ prototype: Element }, string[]][] = [
  [HTMLImageElement, ["src", "srcset"]],
  [HTMLSourceElement, ["src", "srcset"]],
  [HTMLScriptElement, ["src"]],
  [HTMLLinkElement, ["href", "imageSrcset"]],
  [HTMLMediaElement, ["src"]],
  [HTMLVideoElement, ["poster"]],
  [HTMLTrackElement, ["src"]],
  [HTMLEmbedElement, ["src"]],
  [HTMLObjectElement, ["data"]],
  [HTMLInputElement, ["src"]],
  [HTMLIFrameElement, ["src"]],
];
const ATTRIBUTES = ["src", "srcset", "href", "imagesrcset", "poster", "data"];
const SELECTOR = `[src],[srcset],link,image,[poster],object,style,[style*="//"],[${MARK}]`;

export function patchElements() {
  hideChanges();
  for (const [{ prototype }, properties] of LOADING) {
    for (const property of properties) patchProperty(prototype, property);
  }
  window.Audio = new Proxy(Audio, {
    construct(target, [url], newTarget) {
      const audio = Reflect.construct(target, [], newTarget);
      if (url !== undefined) audio.src = url;
      return audio;
    },
  });
  Element.prototype.setAttribute = new Proxy(Element.prototype.setAttribute, {
    apply(target, element, parameters) {
      const [name, value] = parameters;
      if (parameters.length < 2) return Reflect.apply(target, element, parameters);
      write(element, String(name).toLowerCase(), value, (url) => target.call(element, name, url));
    },
  });
  // A script that is written, as LiveReload's is, starts to load before an observer sees it.
  for (const method of ["write", "writeln"] as const) {
    beforeCall(Document.prototype, method, (parameters) => {
      if (typeof parameters[0] === "string") parameters[0] = toRelayIn(parameters[0], URL_IN_SRC);
    });
  }
  // For what no setter sees: innerHTML, cloned templates, and the parser's own elements.
  new MutationObserver(onMutations).observe(document, {
    subtree: true,
    childList: true,
    attributeFilter: ["style", "rel"],
  });
}

function patchProperty(prototype: Element, property: string) {
  const name = property.toLowerCase();
  aroundProperty(prototype, property, {
    get: (value, element) => written(element, name) ?? value,
    set: (value, element, set) => write(element, name, value, set),
  });
}

function write(element: Element, name: string, value: unknown, set: (url: string) => void) {
  const url = relayed(element, name, value);
  set(url as string); // An unchanged value keeps its type, which Trusted Types may require.
  if (url !== value) standsFor(element, name, String(value));
}

function relayed(element: Element, name: string, value: unknown): unknown {
  if (!ATTRIBUTES.includes(name) || !loadsBy(element, name)) return value;
  if (name.endsWith("srcset")) {
    const list = toRelayIn(String(value), URL_IN_LIST);
    return list === String(value) ? value : list;
  }
  return toRelay(value, element.localName === "iframe" ? "open" : "load");
}

/** A link is left until it is followed, and a custom element's `src` may mean anything. */
function loadsBy(element: Element, name: string) {
  if (element instanceof SVGImageElement) return name === "href";
  return LOADING.some(
    ([{ prototype }, properties]) =>
      properties.some((property) => property.toLowerCase() === name) &&
      Object.prototype.isPrototypeOf.call(prototype, element),
  );
}

function onMutations(records: MutationRecord[]) {
  for (const { target, addedNodes, type } of records) {
    if (type === "attributes" || target instanceof HTMLStyleElement)
      relayElement(target as Element);
    for (const node of addedNodes) {
      if (!(node instanceof Element)) continue;
      if (node.matches(SELECTOR)) relayElement(node);
      if (node.firstElementChild) node.querySelectorAll(SELECTOR).forEach(relayElement);
    }
  }
}

function relayElement(element: Element) {
  if (element.hasAttribute(MARK)) adoptMarks(element);
  for (const name of ATTRIBUTES) {
    const value = actual(element, name);
    if (!value?.includes("//") || written(element, name) !== undefined) continue;
    const url = relayed(element, name, value);
    if (url !== value) change(element, name, String(url));
  }
  // A browser asks for a manifest without cookies, unless it is told otherwise.
  if (element instanceof HTMLLinkElement && element.relList.contains("manifest")) {
    const href = actual(element, "href") ?? "";
    const isOwn = !href.includes("//") || href.startsWith(`${location.origin}/`);
    if (isOwn && element.crossOrigin !== "use-credentials") {
      change(element, "crossorigin", "use-credentials");
    }
  }
  relayStyles(element);
}

function change(element: Element, name: string, value: string) {
  const before = actual(element, name);
  setActual(element, name, value);
  standsFor(element, name, before);
}
