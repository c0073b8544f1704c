import { useMemo, useState } from "preact/hooks";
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

function Text({ where, version }: { where: Where; version: unknown }) {
  const [most, setMost] = useState(LINES_AT_ONCE);
  const { value, refusal } = useRead(
    (signal) => fetchLines(where, 1, most, signal),
    [most, version],
  );
  const lines = useMemo(() => parseFile(value?.lines ?? []), [value]);
  const keys = useKeys(useMemo(() => [lines], [lines]));
  if (!value) return <p class="file-note">{refusal ?? "Reading the file…"}</p>;
  if (!value.total) return <p class="file-note">This file is empty.</p>;
  const left = value.total - lines.length;
  return (
    <>
      <Lines lines={lines} keys={keys} where={where} />
      {left > 0 && (
        <ShowMore
          says={`Show more of this file (${counted(left, "line")} left)`}
          onClick={() => setMost(lines.length + LINES_AT_ONCE)}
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
}

/** A file as it is in the work tree, or as it was in a commit. */
export function WholeFile({ pane, diff, path, revision }: Props) {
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
          {hasText && <Text where={where} version={version} />}
        </div>
      </section>
    </>
  );
}
