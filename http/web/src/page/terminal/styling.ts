// xterm.js styles itself with <style> elements and style attributes, which the page's policy
// forbids. The same rules are allowed through the CSS object model, so they are sent that way.

const create = document.createElement.bind(document);

/** A stand-in for a <style> element, whose text goes to an adopted style sheet. */
function sheetElement(): HTMLElement {
  const element = create("template");
  const sheet = new CSSStyleSheet();
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  return Object.defineProperties(element, {
    textContent: { set: (css: string) => sheet.replaceSync(css) },
    remove: {
      value() {
        document.adoptedStyleSheets = document.adoptedStyleSheets.filter(
          (other) => other !== sheet,
        );
        element.parentNode?.removeChild(element);
      },
    },
  });
}

/** As Element.setAttribute, but sets `style` through the object model. */
function setAttribute(this: HTMLElement, name: string, value: string) {
  if (name === "style") this.style.cssText = value;
  else Element.prototype.setAttribute.call(this, name, value);
}

document.createElement = ((tag: string, options?: ElementCreationOptions) => {
  if (tag === "style") return sheetElement();
  const element = create(tag, options);
  if (tag === "span") element.setAttribute = setAttribute;
  return element;
}) as typeof document.createElement;
