// Reads the colours and styles of one line of a pane's text. No DOM.

export const BACKGROUND = "#0e1110";
export const FOREGROUND = "#e2e6e3";
/** The 16 named colours, by xterm.js's names. All but black have AA contrast on BACKGROUND. */
export const PALETTE = {
  black: "#2e3436",
  red: "#f2695f",
  green: "#62b56b",
  yellow: "#d2b045",
  blue: "#669df0",
  magenta: "#c089d6",
  cyan: "#3fb5b8",
  white: "#d3d7cf",
  brightBlack: "#868e89",
  brightRed: "#ff9088",
  brightGreen: "#8ae290",
  brightYellow: "#f5dd70",
  brightBlue: "#94bdfa",
  brightMagenta: "#dcaef0",
  brightCyan: "#66dfe2",
  brightWhite: "#ffffff",
};
const NAMED = Object.values(PALETTE);

export interface Pen {
  foreground?: string;
  background?: string;
  bold?: boolean;
  dim?: boolean;
  italic?: boolean;
  underline?: boolean;
  inverse?: boolean;
  hidden?: boolean;
  struck?: boolean;
}

const STYLES: Record<number, Pen> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  8: { hidden: true },
  9: { struck: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  28: { hidden: false },
  29: { struck: false },
  39: { foreground: undefined },
  49: { background: undefined },
};

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for.
const SEQUENCE = /\x1b(?:\[([0-9;:]*)m|\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))/g;

export function withoutColours(line: string): string {
  return line.replace(SEQUENCE, "");
}

/** The line in runs of one style. */
export function runsOf(line: string): { text: string; pen: Pen }[] {
  const runs = [];
  let pen: Pen = {};
  // Texts and the parameters between them take turns.
  for (const [index, part] of line.split(SEQUENCE).entries()) {
    if (index % 2) pen = part === undefined ? pen : changed(pen, part);
    else if (part) runs.push({ text: part, pen });
  }
  return runs;
}

function changed(before: Pen, parameters: string): Pen {
  let pen = { ...before };
  const codes = parameters.split(";").map((code) => Number.parseInt(code, 10) || 0);
  for (let code = codes.shift(); code !== undefined; code = codes.shift()) {
    if (code === 0) pen = {};
    else if (code === 38) pen.foreground = takeColour(codes);
    else if (code === 48) pen.background = takeColour(codes);
    else if (code === 58) takeColour(codes);
    else if (code >= 30 && code < 38) pen.foreground = NAMED[code - 30];
    else if (code >= 40 && code < 48) pen.background = NAMED[code - 40];
    else if (code >= 90 && code < 98) pen.foreground = NAMED[code - 82];
    else if (code >= 100 && code < 108) pen.background = NAMED[code - 92];
    else Object.assign(pen, STYLES[code]);
  }
  return pen;
}

/** Takes a colour off the front of `codes`: 2 and its red, green and blue, or 5 and its number. */
function takeColour(codes: number[]): string | undefined {
  if (codes.shift() === 2) return `rgb(${codes.splice(0, 3).join()})`;
  const number = codes.shift() ?? 0;
  if (number < 16) return NAMED[number];
  if (number >= 232) return `rgb(${Array(3).fill(8 + (number - 232) * 10)})`;
  const steps = [36, 6, 1].map((unit) => Math.floor((number - 16) / unit) % 6);
  return `rgb(${steps.map((step) => step && 55 + step * 40)})`;
}
