// The diff screen's views, and their addresses under #/diff/PANE.
import type { Diff } from "../../wire";
import type { Where } from "../comments";
import { href } from "../route";

export type View =
  /** The address names no view, so the first diff that is read decides. */
  | { name: "opening" }
  | { name: "uncommitted" | "branch" | "commits" }
  | { name: "commit"; id: string }
  | { name: "files"; folder: string }
  /** With `mention`, it was opened from the pane's conversation. */
  | { name: "file"; path: string; revision?: string; mention?: { line?: number } };

function lineAt(part = ""): number | undefined {
  return /^[1-9]\d{0,8}$/.test(part) ? Number(part) : undefined;
}

/** Reads the parts of the address that follow the pane. */
export function viewAt([name, first = "", second]: string[]): View {
  if (name === "uncommitted" || name === "branch" || name === "commits") return { name };
  if (name === "files") return { name, folder: first };
  if (name === "commit" && first) return { name, id: first };
  if (name === "file" && first) return { name, path: first, revision: second || undefined };
  if (name === "mention" && first)
    return { name: "file", path: first, mention: { line: lineAt(second) } };
  return { name: "opening" };
}

export function partsOf(view: View): string[] {
  switch (view.name) {
    case "opening":
      return [];
    case "commit":
      return [view.name, view.id];
    case "files":
      return [view.name, view.folder].filter(Boolean);
    case "file":
      if (view.mention) return ["mention", view.path, `${view.mention.line ?? ""}`].filter(Boolean);
      return [view.name, view.path, view.revision ?? ""].filter(Boolean);
    default:
      return [view.name];
  }
}

export function linkTo(pane: string, view: View): string {
  return href("diff", pane, ...partsOf(view));
}

/** The branch's work if nothing is uncommitted, and otherwise what is uncommitted. */
export function openingView({ git, files }: Diff): View {
  return { name: git.ahead && !files.length && !git.operation ? "branch" : "uncommitted" };
}

/** Whether the view names a commit or a path, which means nothing in another work tree. */
export function belongsToTree(view: View): boolean {
  return partsOf(view).length > 1;
}

export interface DiffQuery {
  base?: boolean;
  commit?: string;
  context?: boolean;
}

/** The diff that a view follows. Files follow the uncommitted one, which changes with each edit. */
export function queryOf(view: View): DiffQuery {
  if (view.name === "branch") return { base: true };
  if (view.name === "commit") return { commit: view.id };
  return view.name === "commits" ? { context: true } : {};
}

/** A file of the work tree, with what was checked out when this diff was read. */
export function whereIn(pane: string, { git }: Diff, path: string): Where {
  return { pane, root: git.root, path, branch: git.branch || git.paused_branch, head: git.head };
}

/** A path's folder and its name. The name of a nested repo keeps its final slash. */
export function splitPath(path: string): { folder: string; name: string } {
  const at = path.lastIndexOf("/", path.length - 2);
  return { folder: path.slice(0, Math.max(0, at)), name: path.slice(at + 1) };
}

export function extensionOf(path: string): string {
  return path.match(/\.([^./]+)$/)?.[1]?.toLowerCase() ?? "";
}
