// Elements that load something, when a script makes or changes them.
import {
  actual,
  adoptMarks,
  change,
  hideChanges,
  isChanged,
  MARK,
  restore,
  setActual,
  standsFor,
  written,
} from "./attributes";
import { aroundProperty, beforeCall } from "./patching";
import { relayStyles } from "./styles";
import { toRelay, toRelayIn, type Use } from "./urls";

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
const WITH_COOKIES = "use-credentials";
const { matches } = Element.prototype; // On a form, a field named "matches" would hide it.
const ATTRIBUTES = ["src", "srcset", "href", "imagesrcset", "poster", "data"];
const SELECTOR = `[src],[srcset],link,image,[poster],object,style,[style*="//"],[${MARK}]`;

export function patchElements() {
  hideChanges();
  for (const [{ prototype }, properties] of LOADING) {
    for (const property of properties) patchProperty(prototype, property);
  }
  for (const { prototype } of [
    HTMLScriptElement,
    HTMLLinkElement,
    HTMLImageElement,
    HTMLMediaElement,
  ]) {
    for (const property of ["type", "rel", "crossOrigin"]) patchMode(prototype, property);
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
      if (typeof parameters[0] === "string")
        parameters[0] = toRelayIn(parameters[0], URL_IN_SRC, "embed");
    });
  }
  // For what no setter sees: innerHTML, cloned templates, and the parser's own elements.
  const observer = new MutationObserver(onMutations);
  const changes = { subtree: true, childList: true, attributeFilter: ["style"] };
  observer.observe(document, changes);
  Element.prototype.attachShadow = new Proxy(Element.prototype.attachShadow, {
    apply(target, element, parameters) {
      const root = Reflect.apply(target, element, parameters);
      observer.observe(root, changes);
      return root;
    },
  });
}

/** A property that decides whether the element's request goes with cookies. */
function patchMode(prototype: Element, property: string) {
  aroundProperty(prototype, property, {
    set(value, element, set) {
      set(value);
      authorise(element);
    },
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
  if (loadsBy(element, name)) restore(element, "crossorigin"); // It may now lead elsewhere.
  authorise(element);
}

function relayed(element: Element, name: string, value: unknown): unknown {
  if (!loadsBy(element, name)) return value;
  if (!name.endsWith("srcset")) return toRelay(value, useOf(element));
  const list = toRelayIn(String(value), URL_IN_LIST, useOf(element));
  return list === String(value) ? value : list;
}

/** Which elements get a pass, as in relay/rewriting.py. */
function useOf(element: Element): Use {
  if (element instanceof HTMLIFrameElement) return "open";
  if (element instanceof HTMLScriptElement) return "embed";
  if (element instanceof HTMLLinkElement)
    return element.relList.contains("stylesheet") ? "load" : "embed";
  const isInMedia = element instanceof HTMLSourceElement || element instanceof HTMLTrackElement;
  return isInMedia || element.hasAttribute("crossorigin") ? "load" : "embed";
}

/** A link is left until it is followed, and a custom element's `src` may mean anything. */
function loadsBy(element: Element, name: string) {
  if (!ATTRIBUTES.includes(name)) return false;
  if (element instanceof SVGImageElement) return name === "href";
  return LOADING.some(
    ([{ prototype }, properties]) =>
      properties.some((property) => property.toLowerCase() === name) &&
      Object.prototype.isPrototypeOf.call(prototype, element),
  );
}

function onMutations(records: MutationRecord[]) {
  const found = new Set<Element>();
  for (const { target, addedNodes, type } of records) {
    if (type === "attributes" || target instanceof HTMLStyleElement) found.add(target as Element);
    for (const node of addedNodes) {
      if (!(node instanceof Element)) continue;
      if (matches.call(node, SELECTOR)) found.add(node);
      if (node.firstElementChild) for (const one of node.querySelectorAll(SELECTOR)) found.add(one);
    }
  }
  found.forEach(relayElement);
}

function relayElement(element: Element) {
  if (element.hasAttribute(MARK)) adoptMarks(element);
  for (const name of ATTRIBUTES) {
    const value = actual(element, name);
    if (!value?.includes("//") || written(element, name) !== undefined) continue;
    const url = relayed(element, name, value);
    if (url !== value) change(element, name, String(url));
  }
  authorise(element);
  relayStyles(element);
}

/** Give a request that would go without cookies either those or a pass. */
function authorise(element: Element) {
  const link = element instanceof HTMLLinkElement ? element : undefined;
  if (link || element instanceof HTMLScriptElement) {
    const url = actual(element, link ? "href" : "src") ?? "";
    const isRelayed = !!written(element, link ? "href" : "src");
    const isOwn = !url.includes("//") || url.startsWith(`${location.origin}/`);
    const isCors =
      link?.relList.contains("modulepreload") ||
      actual(element, "type") === "module" ||
      element.hasAttribute("crossorigin");
    const needed = link?.relList.contains("manifest")
      ? isOwn || isRelayed
      : isCors && isRelayed && !isOwn;
    if (needed && actual(element, "crossorigin") !== WITH_COOKIES) {
      change(element, "crossorigin", WITH_COOKIES);
    }
  } else if (isChanged(element) && element.hasAttribute("crossorigin")) {
    for (const name of ATTRIBUTES) {
      const given = written(element, name);
      const url = given && String(relayed(element, name, given));
      if (!url || url === actual(element, name)) continue;
      setActual(element, name, url);
      standsFor(element, name, given);
    }
  }
}
