// Keeps a program's text readable, whichever colours it chose. No DOM.
// They may be meant for a light desk, or for a palette whose backgrounds are darker than ours.

export const MIN_CONTRAST = 4.5;
const STEPS = 10;

/** Red, green and blue of a colour that is written as #rrggbb or rgb(r,g,b). */
function channelsOf(colour: string): number[] {
  const base = colour.startsWith("#") ? 16 : 10;
  const parts = colour.match(base === 16 ? /\w\w/g : /\d+/g) ?? [];
  return parts.map((part) => Number.parseInt(part, base));
}

function luminance(channels: number[]): number {
  const [red = 0, green = 0, blue = 0] = channels
    .map((channel) => channel / 255)
    .map((value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4));
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function contrast(one: number[], other: number[]): number {
  const ratio = (luminance(one) + 0.05) / (luminance(other) + 0.05);
  return Math.max(ratio, 1 / ratio);
}

/** The foreground, moved towards black or white until it has MIN_CONTRAST on the background. */
export function readable(foreground: string, background: string): string {
  const [ink, paper] = [channelsOf(foreground), channelsOf(background)];
  const goal = contrast([0, 0, 0], paper) > contrast([255, 255, 255], paper) ? 0 : 255;
  let mixed = ink;
  for (let step = 1; step <= STEPS && contrast(mixed, paper) < MIN_CONTRAST; step++) {
    mixed = ink.map((channel) => Math.round(channel + ((goal - channel) * step) / STEPS));
  }
  return `rgb(${mixed.join()})`;
}
