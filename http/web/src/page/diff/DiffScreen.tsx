import { useEffect, useState } from "preact/hooks";
import type { Diff } from "../../wire";
import { ApiError, get, longPoll } from "../api";
import { ResolveButton, ReviewButton } from "../comments";
import { coalesced, follow } from "../follow";
import { counted } from "../home/describe";
import { href } from "../route";
import { messageOf } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { FileDiff } from "./FileDiff";
import { FileTree, Totals } from "./FileTree";

// Files start folded once this many lines are on the screen, or a phone would crawl.
const LINES_OPEN = 1500;

interface Loaded {
  diff?: Diff;
  error?: string;
}

function useDiff(pane: string, wholeBranch: boolean): Loaded {
  const [state, setState] = useState<Loaded>({});
  useEffect(() => {
    const query = { pane, base: wholeBranch };
    const poll = longPoll("diff", query);
    const leaving = new AbortController();

    async function apply(answer: Promise<Diff | undefined>) {
      try {
        const diff = await answer;
        if (diff && !leaving.signal.aborted) setState({ diff });
      } catch (error) {
        // With no answer at all, keep what is on screen: the bar says that it is stale.
        if (error instanceof ApiError && error.status) setState({ error: messageOf(error) });
        throw error;
      }
    }

    const reload = coalesced(() => apply(get("diff", query, leaving.signal)));
    setState({});
    const stop = follow({
      path: "diff/stream",
      query: { pane },
      onFrame: (frame) => frame.type === "changed" && reload(),
      poll: (signal, afresh) => apply(poll(signal, afresh)),
    });
    return () => {
      leaving.abort();
      stop();
    };
  }, [pane, wholeBranch]);
  return state;
}

function Files({ pane, diff }: { pane: string; diff: Diff }) {
  const [picked, setPicked] = useState<{ path: string }>();
  const conflicts = diff.files.filter((file) => file.conflict).length;
  const ordered = diff.files.toSorted((a, b) => Number(!a.conflict) - Number(!b.conflict));
  let room = LINES_OPEN;
  return (
    <>
      {(diff.git.operation || conflicts > 0) && (
        <div class="problem">
          {diff.git.operation && `A ${diff.git.operation} has stopped. `}
          {conflicts ? `${counted(conflicts, "file")} in conflict.` : "No file is in conflict."}
          <ResolveButton pane={pane} diff={diff} />
        </div>
      )}
      {diff.files.length > 1 && (
        <nav class="card" aria-label="Changed files">
          <FileTree files={diff.files} onPick={(path) => setPicked({ path })} />
        </nav>
      )}
      {ordered.map((file) => {
        const size = file.additions + file.deletions + 10;
        const fits = size <= room;
        if (fits) room -= size;
        return (
          <FileDiff
            key={`${file.status === "untracked"} ${file.path}`}
            where={{ pane, root: diff.git.root, path: file.path, oldPath: file.old_path }}
            file={file}
            startsOpen={fits}
            picked={picked?.path === file.path ? picked : undefined}
          />
        );
      })}
      {diff.omitted && <p class="footnote">{counted(diff.omitted, "more file")} not listed.</p>}
    </>
  );
}

function Content({
  pane,
  wholeBranch,
  diff,
  error,
}: Loaded & { pane: string; wholeBranch: boolean }) {
  if (error) return <Empty title="Cannot show this diff">{error}</Empty>;
  if (!diff) return <Empty title="Reading the changes…" />;
  if (!diff.git.repo)
    return <Empty title="Not in a git repo">This pane's folder has no changes to show.</Empty>;
  if (diff.files.length || diff.git.operation) return <Files pane={pane} diff={diff} />;
  return wholeBranch ? (
    <Empty title="No changes">This branch has nothing that {diff.git.default_branch} lacks.</Empty>
  ) : (
    <Empty title="Nothing uncommitted">Edits will show here as they are made.</Empty>
  );
}

export function DiffScreen({ pane }: { pane: string }) {
  const [wholeBranch, setWholeBranch] = useState(false);
  const loaded = useDiff(pane, wholeBranch);
  const { diff } = loaded;
  const subtitle = diff?.git.repo && (
    <>
      <span class="shrinks">{diff.branch || "no branch"}</span>
      <span>{counted(diff.files.length + (diff.omitted ?? 0), "file")}</span>
      <Totals files={diff.files} />
    </>
  );
  return (
    <>
      <Bar title="Changes" subtitle={subtitle} back={href()} />
      <main class="content">
        <fieldset class="segments" aria-label="What to compare">
          {[false, true].map((whole) => (
            <label key={whole}>
              <input
                type="radio"
                name="scope"
                checked={whole === wholeBranch}
                onChange={() => setWholeBranch(whole)}
              />
              {whole ? "Whole branch" : "Uncommitted"}
            </label>
          ))}
        </fieldset>
        <Content pane={pane} wholeBranch={wholeBranch} {...loaded} />
        <ReviewButton pane={pane} diff={diff} />
      </main>
    </>
  );
}
