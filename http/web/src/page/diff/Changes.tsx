import { useState } from "preact/hooks";
import type { ChangedFile, Diff } from "../../wire";
import { ResolveButton, type Where } from "../comments";
import { counted } from "../home/describe";
import { Icon } from "../ui/Icon";
import { FileDiff } from "./FileDiff";
import { FileTree, inTreeOrder, Totals } from "./FileTree";
import { useViewed } from "./viewed";
import { whereIn } from "./views";

// Files start folded once this many lines are on the screen, or a phone would crawl.
const LINES_OPEN = 1500;
const CHARACTERS_IN_LINE = 100;
const LINES_IN_HEAD = 10;
const MOST_LISTED_OPEN = 12;

interface Props {
  pane: string;
  diff: Diff;
}

/** Each file, with a submodule's own files after it. */
export function allFiles(files: ChangedFile[]): ChangedFile[] {
  return files.flatMap((file) => [file, ...allFiles(file.inside ?? [])]);
}

function stoppedIn(operation: string): string {
  if (operation === "bisect") return "A bisect is under way.";
  return operation === "am" ? "git am has stopped." : `A ${operation} has stopped.`;
}

/** The operation that the work tree is in the middle of, and its conflicts. */
export function Stopped({ pane, diff }: Props) {
  const { operation } = diff.git;
  const conflicts = diff.files.filter((file) => file.conflict).length;
  if (!operation && !conflicts) return null;
  const inConflict = conflicts ? `${counted(conflicts, "file")} in conflict.` : "";
  return (
    <div class="problem">
      <p>
        {operation && `${stoppedIn(operation)} `}
        {inConflict || (operation !== "bisect" && "No file is in conflict.")}
      </p>
      <ResolveButton pane={pane} diff={diff} />
    </div>
  );
}

export function ViewedCount({ diff }: { diff: Diff }) {
  const files = allFiles(diff.files);
  const viewed = files.filter(useViewed(diff.git.root)).length;
  return files.length ? (
    <p class="viewed-count">
      <span>
        {viewed} of {files.length} <small>viewed</small>
      </span>
      <progress value={viewed} max={files.length} aria-hidden="true" />
    </p>
  ) : null;
}

function whereIs(file: ChangedFile, { pane, diff }: Props, isInside: boolean): Where {
  const where = { ...whereIn(pane, diff, file.path), oldPath: file.old_path };
  // A submodule's files are in none of this repo's commits.
  return isInside ? where : { ...where, oldRevision: diff.old_revision, revision: diff.commit?.id };
}

/** A diff's files: their tree, and then each one's changes, with conflicts first. */
export function Changes({ pane, diff, unfolded }: Props & { unfolded?: string[] }) {
  const [wasOpen] = useState(() => new Set(unfolded));
  const [picked, setPicked] = useState<{ path: string }>();
  const isViewed = useViewed(diff.git.root);
  const listed = inTreeOrder(diff.files);
  const files = allFiles(listed.toSorted((a, b) => Number(!a.conflict) - Number(!b.conflict)));
  const [startsListed] = useState(files.length <= MOST_LISTED_OPEN);
  const outer = new Set(diff.files);
  // After `git rm --cached` a path is listed twice: as deleted, and as untracked.
  const deleted = new Set(files.filter((it) => it.status === "deleted").map((it) => it.path));
  let room = LINES_OPEN;
  return (
    <>
      {files.length > 1 && (
        <nav class="card" aria-label="Changed files">
          <details class="overview" open={startsListed}>
            <summary>
              <Icon name="down" />
              <span class="name">{counted(files.length + (diff.omitted ?? 0), "file")}</span>
              <Totals {...diff} />
            </summary>
            <FileTree
              files={allFiles(listed)}
              isViewed={isViewed}
              onPick={(path) => setPicked({ path })}
            />
          </details>
        </nav>
      )}
      {files.map((file) => {
        const lines = file.additions + file.deletions;
        const size = Math.max(lines, file.diff.length / CHARACTERS_IN_LINE) + LINES_IN_HEAD;
        const fits = size <= room;
        if (fits && !isViewed(file)) room -= size;
        return (
          <FileDiff
            key={`${file.status === "untracked" && deleted.has(file.path)} ${file.path}`}
            where={whereIs(file, { pane, diff }, !outer.has(file))}
            file={file}
            startsOpen={fits || wasOpen.has(file.path)}
            isViewed={isViewed(file)}
            picked={picked?.path === file.path ? picked : undefined}
          />
        );
      })}
      {diff.uncounted && (
        <p class="footnote">The totals leave out {counted(diff.uncounted, "untracked file")}.</p>
      )}
      {diff.omitted && <p class="footnote">{counted(diff.omitted, "more file")} not listed.</p>}
    </>
  );
}
