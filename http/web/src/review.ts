// A review as it is sent. The overlay, the extension and the page share these.

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface SourceLocation {
  file: string;
  /** 0 where only the file is known. */
  line: number;
  column?: number;
}

export interface Stroke {
  color: string;
  width: number;
  points: { x: number; y: number; pressure: number }[];
}

export interface Selection {
  kind: "element" | "drawing";
  comment: string;
  box: Box;
  pageUrl?: string;
  screenshotBlobId?: string;
  viewport?: Record<"width" | "height" | "dpr" | "scrollX" | "scrollY", number>;
  triage?: { category?: string; priority?: string };
  tag?: string;
  selector?: string;
  path?: string[];
  frame?: { selector: string; url: string };
  classes?: string[];
  text?: string;
  styles?: Record<string, string>;
  source?: SourceLocation;
  context?: Record<string, unknown>;
  styleChanges?: { property: string; from: string; to: string }[];
  textChange?: { from: string; to: string };
  strokes?: Stroke[];
}

export interface ConsoleEntry {
  level: "error" | "rejection" | "console";
  message: string;
  stack?: string;
  at: number;
  pageUrl: string;
  count: number;
}

export interface Review {
  url: string;
  selections: Selection[];
  pageNotes: { url: string; comment: string }[];
  consoleErrors: ConsoleEntry[];
}

export interface Target {
  paneId: string;
  label: string;
  agent: string;
  status: string;
}

export interface Targets {
  candidates: Target[];
  message?: string;
}

export interface Sent {
  pickId: string;
  paneId: string;
  status: string;
  seq: number;
  url: string;
  held: boolean;
}

const STATUS_SENTENCES: Record<string, string> = {
  draft: "Saved as a draft. Nothing is sent until you send it from crook.",
  queued: "Sent. Waiting for the agent to start on it.",
  working: "The agent is working on it.",
  blocked: "The agent has a question for you.",
  done: "The agent has finished.",
  lost: "The agent has gone, or did not get it.",
};

export function statusSentence({ status, held }: { status: string; held?: boolean }): string {
  return held ? "Held until the agent's turn ends." : (STATUS_SENTENCES[status] ?? status);
}

export function headingOf({ kind, source, tag }: Selection): string {
  if (kind === "drawing") return "Drawing";
  const place = source && `${source.file}${source.line ? `:${source.line}` : ""}`;
  return [tag && `<${tag}>`, place].filter(Boolean).join(" ");
}

export function editsOf({ styleChanges = [], textChange }: Selection): string[] {
  const changes = [...(textChange ? [{ property: "text", ...textChange }] : []), ...styleChanges];
  return changes.map(({ property, from, to }) => `${property}: ${from} → ${to}`);
}
