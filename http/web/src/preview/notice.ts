// Saying why a port is out of reach. A phone has no console, so the page shows it too.

const SHOWN_FOR = 10_000;
const MAX_EXPLAINED = 16;
// Set by script, which no Content Security Policy forbids.
const STYLE = `all: initial; position: fixed; z-index: 2147483647; inset: 8px 8px auto;
  box-sizing: border-box; max-width: 480px; margin: 0 auto; padding: 12px 14px; border-radius: 12px;
  border: 1px solid #555; background: #1f2023; color: #f2f2f2; box-shadow: 0 4px 16px #0006;
  font: 14px/1.4 system-ui, sans-serif; pointer-events: none;`;

const explained = new Set<number>();
const shown: number[] = [];
let notice: HTMLElement | undefined;
let timer: number | undefined;

/** Explain a port, once for each page. */
export function explain(port: number) {
  if (explained.has(port) || explained.size >= MAX_EXPLAINED) return;
  explained.add(port);
  console.warn(`crook: ${reason([port])}`);
  if (!self.document) return; // In a worker.
  shown.push(port);
  if (document.readyState === "complete") show();
  else addEventListener("load", show, { once: true });
}

function reason(ports: number[]) {
  return (
    `This page asked for ${ports.length > 1 ? "ports" : "port"} ${ports.join(", ")}, where no ` +
    "server of its work tree is listening. A preview reaches no other port on the machine."
  );
}

function show() {
  notice ??= document.createElement("crook-notice");
  notice.role = "alert";
  notice.style.cssText = STYLE;
  notice.textContent = `crook · ${reason(shown)}`;
  notice.style.zoom = String(1 / (visualViewport?.scale ?? 1)); // On a page made for a desk.
  document.documentElement.append(notice);
  clearTimeout(timer);
  timer = window.setTimeout(hide, SHOWN_FOR);
}

function hide() {
  notice?.remove();
  shown.length = 0;
}
