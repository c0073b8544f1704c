// Addresses in CSS. Rules are changed in the browser's model of a sheet, so that the relay passes
// style sheets untouched and the text of a <style> stays as it was rendered.
import { actual, standsFor } from "./attributes";
import { beforeCall, beforeNew } from "./patching";
import { toRelayIn } from "./urls";

const URL_IN_CSS = /(?<=(?:url\(\s*["']?|@import\s*["']))(?:https?:)?\/\/[^"'\s)]+/gi;
const WITHOUT_COOKIES = /(?:^|;)\s*[\w-]*(?:mask|shape-outside)[\w-]*\s*:/i;
const RULES_AT_ONCE = 500; // Reading a rule is slow, and a sheet may have tens of thousands.

function relayCss(css: string) {
  return toRelayIn(css, URL_IN_CSS, "load");
}

export function patchStyles() {
  for (const method of ["insertRule", "replace", "replaceSync"] as const) {
    beforeCall(CSSStyleSheet.prototype, method, (parameters) => {
      if (typeof parameters[0] === "string") parameters[0] = relayCss(parameters[0]);
    });
  }
  window.FontFace = beforeNew(FontFace, (parameters) => {
    if (typeof parameters[1] === "string") parameters[1] = relayCss(parameters[1]);
  });
  // A load event does not reach the window.
  document.addEventListener("load", ({ target }) => relayLoaded(target), true);
}

/** Translate an element's `style`, and its rules if it is a <style>. */
export function relayStyles(element: Element) {
  const style = actual(element, "style") ?? "";
  // A page may save the attribute, so it gets a pass only if it cannot do without.
  const relayed = toRelayIn(style, URL_IN_CSS, WITHOUT_COOKIES.test(style) ? "load" : "embed");
  if (relayed !== style && "style" in element) {
    (element as HTMLElement).style.cssText = relayed; // A policy may forbid setting the attribute.
    standsFor(element, "style", style);
  }
  if (element instanceof HTMLStyleElement) {
    const css = element.textContent ?? "";
    if (relayCss(css) !== css) relaySheet(element.sheet);
  }
}

function relayLoaded(target: EventTarget | null) {
  if (target instanceof HTMLLinkElement) relaySheet(target.sheet);
}

function relaySheet(sheet: CSSStyleSheet | null, from = 0) {
  if (!sheet) return;
  try {
    const rules = sheet.cssRules;
    const end = Math.min(rules.length, from + RULES_AT_ONCE);
    for (let index = from; index < end; index++) {
      const rule = rules[index] as CSSRule;
      const relayed = relayCss(rule.cssText);
      if (relayed !== rule.cssText) {
        sheet.insertRule(relayed, index);
        sheet.deleteRule(index + 1);
      } else if (rule instanceof CSSImportRule) {
        relaySheet(rule.styleSheet);
      }
    }
    if (end < rules.length) setTimeout(relaySheet, 0, sheet, end);
  } catch {
    // The rules of another origin's sheet cannot be read.
  }
}
