// The size of a character of the terminal's font, which differs from one system to the next.

const SAMPLE = 100;
const measured = new Map<number, { width: number; height: number }>();

/** In pixels. It is not proportional to `fontSize` where the browser rounds to whole ones. */
export function cellAt(fontSize: number) {
  let cell = measured.get(fontSize);
  if (!cell) {
    const probe = document.body.appendChild(document.createElement("div"));
    probe.textContent = "W".repeat(SAMPLE);
    probe.style.cssText = `position: fixed; white-space: pre; font: ${fontSize}px var(--mono)`;
    const { width, height } = probe.getBoundingClientRect();
    probe.remove();
    cell = { width: width / SAMPLE, height };
    measured.set(fontSize, cell);
  }
  return cell;
}
