import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Diff } from "../../wire";
import { FileComments, type Where } from "../comments";
import { counted } from "../home/describe";
import { Icon } from "../ui/Icon";
import { Visible } from "../ui/Visible";
import { shortId } from "./Commits";
import { Crumbs } from "./Folder";
import { fetchLines } from "./fetching";
import { useKeys } from "./keys";
import { LINES_AT_ONCE, Lines, ShowMore } from "./Lines";
import { isImage, Picture } from "./Picture";
import { parseFile } from "./parse";
import { useRead } from "./reads";
import { useFileVersion } from "./useFileVersion";
import { extensionOf, splitPath, whereIn } from "./views";

function Text({ where, version, line }: { where: Where; version: unknown; line?: number }) {
  // A line that is far into the file comes with those around it, and not with all before it.
  const start = line && line > LINES_AT_ONCE ? line - LINES_AT_ONCE / 2 : 1;
  const [span, setSpan] = useState({ start, count: LINES_AT_ONCE });
  const { value, refusal } = useRead(
    async (signal) => ({ ...span, ...(await fetchLines(where, span.start, span.count, signal)) }),
    [span, version],
  );
  const lines = useMemo(() => parseFile(value?.lines ?? [], value?.start), [value]);
  const keys = useKeys(useMemo(() => [lines], [lines]));
  useLayoutEffect(() => {
    document.querySelector(".line[aria-current]")?.scrollIntoView({ block: "center" });
  }, [Boolean(value)]);
  if (!value) return <p class="file-note">{refusal ?? "Reading the file…"}</p>;
  if (!value.total) return <p class="file-note">This file is empty.</p>;
  const before = Math.min(value.start - 1, value.total);
  const left = value.total - before - lines.length;
  const earlier = Math.min(before, LINES_AT_ONCE);
  return (
    <>
      {line && line > value.total && (
        <p class="file-note">
          There is no line {line}: the file now has {counted(value.total, "line")}.
        </p>
      )}
      {before > 0 && (
        <ShowMore
          says={`Show earlier in this file (${counted(before, "line")})`}
          onClick={() => setSpan({ start: before + 1 - earlier, count: lines.length + earlier })}
        />
      )}
      <Lines lines={lines} keys={keys} where={where} wanted={line} />
      {left > 0 && (
        <ShowMore
          says={`Show more of this file (${counted(left, "line")} left)`}
          onClick={() => setSpan({ start: value.start, count: lines.length + LINES_AT_ONCE })}
        />
      )}
    </>
  );
}

interface Props {
  pane: string;
  /** The uncommitted diff. Each new one is a sign that the file may have changed. */
  diff: Diff;
  path: string;
  revision?: string;
  /** The line to open it at. */
  line?: number;
}

/** A file as it is in the work tree, or as it was in a commit. */
export function WholeFile({ pane, diff, path, revision, line }: Props) {
  const where = { ...whereIn(pane, diff, path), revision };
  const version = useFileVersion(where, diff);
  const { folder, name } = splitPath(path);
  const hasText = !isImage(path) || extensionOf(path) === "svg";
  return (
    <>
      <Crumbs pane={pane} diff={diff} folder={folder} />
      <section class="card file" aria-label={path} data-place={path}>
        <header class="file-head whole">
          <Icon name="file" />
          <b class="name">
            <Visible text={name} />
          </b>
          {revision && <code class="muted">at {shortId(revision)}</code>}
        </header>
        <div class="lines">
          <FileComments where={where} />
          {isImage(path) && (
            <div class="pictures">
              <Picture where={where} version={version} />
            </div>
          )}
          {hasText && <Text where={where} version={version} line={line} />}
        </div>
      </section>
    </>
  );
}
