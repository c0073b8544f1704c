import { useLayoutEffect, useRef } from "preact/hooks";
import type { Diff, GitSummary } from "../../wire";
import { ReviewButton } from "../comments";
import { cameFrom, go, href, redirect } from "../route";
import { useStore } from "../store";
import { Bar, Empty } from "../ui/Bar";
import { Icon } from "../ui/Icon";
import { Places, usePlace } from "../ui/place";
import { Changes, Stopped, ViewedCount } from "./Changes";
import { CommitMessage, Commits, shortId } from "./Commits";
import { Folder } from "./Folder";
import { Pending } from "./Pending";
import { failures } from "./reads";
import { useDiff } from "./useDiff";
import {
  belongsToTree,
  linkTo,
  openingView,
  partsOf,
  queryOf,
  splitPath,
  type View,
} from "./views";
import { WholeFile } from "./WholeFile";

const TABS = {
  uncommitted: "Uncommitted",
  branch: "Whole branch",
  commits: "Commits",
  files: "Files",
};

/** They last until the reader leaves the screen. */
const places = new Places("crook.places");

interface Props {
  pane: string;
  view: View;
}

function Tabs({ pane, view }: Props) {
  return (
    <fieldset class="segments views" aria-label="What to show">
      {Object.entries(TABS).map(([name, label]) => (
        <label key={name}>
          <input
            type="radio"
            name="view"
            checked={name === view.name}
            onChange={() => go("diff", pane, name)}
          />
          {label}
        </label>
      ))}
    </fieldset>
  );
}

function Branch({ git }: { git: GitSummary }) {
  return (
    <>
      <span class="shrinks">
        <Icon name="branch" />
        {git.branch || git.paused_branch || `detached at ${shortId(git.head)}`}
      </span>
      {git.operation && <span class="operation">{git.operation}</span>}
    </>
  );
}

function Base({ git }: { git: GitSummary }) {
  return git.default_ref ? (
    <p class="list-title">
      Since it left {git.default_ref.replace(/^refs\/(heads|remotes)\//, "")}
      {git.default_is_guess && ", which is a guess at its base"}
    </p>
  ) : null;
}

function NoChanges({ view, diff }: { view: View; diff: Diff }) {
  if (view.name === "commit") return <p class="footnote">This commit changes no file.</p>;
  return view.name === "branch" ? (
    <Empty title="No changes">This branch has nothing that {diff.git.default_branch} lacks.</Empty>
  ) : (
    <Empty title="Nothing uncommitted">Edits will show here as they are made.</Empty>
  );
}

/** `id` names the view and its work tree. */
function Content({ pane, view, diff, id }: Props & { diff: Diff; id: string }) {
  usePlace(places, id);
  if (!diff.git.repo)
    return <Empty title="Not in a git repo">This pane's folder has no changes to show.</Empty>;
  if (view.name === "commits") return <Commits pane={pane} diff={diff} />;
  if (view.name === "files") return <Folder pane={pane} diff={diff} folder={view.folder} />;
  if (view.name === "file")
    return (
      <WholeFile
        pane={pane}
        diff={diff}
        path={view.path}
        revision={view.revision}
        line={view.mention?.line}
      />
    );
  return (
    <>
      {diff.commit ? <CommitMessage commit={diff.commit} /> : <Stopped pane={pane} diff={diff} />}
      {view.name === "branch" && diff.files.length > 0 && <Base git={diff.git} />}
      {diff.files.length ? (
        <Changes pane={pane} diff={diff} unfolded={places.of(id)?.unfolded} />
      ) : (
        <NoChanges view={view} diff={diff} />
      )}
    </>
  );
}

/** Where the bar's arrow leads. From a file, that is the view which it was opened from. */
function useWayBack({ pane, view }: Props): string {
  const opener = useRef<View>(undefined);
  const origin = useRef(cameFrom()).current;
  if (view.name === "file") {
    if (view.mention) return href("pane", pane);
    return linkTo(pane, opener.current ?? { name: "files", folder: splitPath(view.path).folder });
  }
  opener.current = view;
  if (view.name === "commit") return linkTo(pane, { name: "commits" });
  if (view.name === "files" && view.folder)
    return linkTo(pane, { name: "files", folder: splitPath(view.folder).folder });
  return [href("pane", pane), href("terminal", pane)].find((it) => it === origin) ?? href();
}

/** Gives up a view of a commit or a path when the pane moves to another work tree. */
function useLeaveWithTree({ pane, view }: Props, root: string | undefined) {
  const lastRoot = useRef(root);
  useLayoutEffect(() => {
    if (lastRoot.current !== undefined && belongsToTree(view)) redirect("diff", pane);
    lastRoot.current = root;
  }, [root]);
}

export function DiffScreen({ pane, view }: Props) {
  const read = useDiff(pane, queryOf(view));
  const { value: diff, latest } = read;
  const [failure] = useStore(failures);
  const address = linkTo(pane, view);
  const id = `${diff?.git.root} ${address}`;
  const back = useWayBack({ pane, view });
  useLeaveWithTree({ pane, view }, latest?.git.root);
  useLayoutEffect(() => () => places.forget(), []);
  useLayoutEffect(() => scrollTo(0, 0), [address]);
  useLayoutEffect(() => {
    if (view.name === "opening" && diff) redirect("diff", pane, ...partsOf(openingView(diff)));
  }, [view.name, diff]);

  const place = latest?.git.repo ? latest : undefined;
  const hasChanges = ["uncommitted", "branch", "commit"].includes(view.name);
  return (
    <>
      <Bar
        title={place?.git.name ?? "Changes"}
        subtitle={place && <Branch git={place.git} />}
        back={back}
        warning={failure && `This may be out of date. ${failure} Trying again…`}
      >
        {diff && hasChanges && <ViewedCount diff={diff} />}
      </Bar>
      <main class="content">
        {view.name !== "commit" && view.name !== "file" && <Tabs pane={pane} view={view} />}
        {diff && view.name !== "opening" ? (
          <Content key={id} id={id} pane={pane} view={view} diff={diff} />
        ) : (
          <Pending read={read} what="the changes" />
        )}
        <ReviewButton pane={pane} diff={diff ?? latest} />
      </main>
    </>
  );
}
