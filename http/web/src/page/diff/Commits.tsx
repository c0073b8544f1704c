import type { Commit, Diff } from "../../wire";
import { get } from "../api";
import { counted } from "../home/describe";
import { Empty } from "../ui/Bar";
import { Visible } from "../ui/Visible";
import { Pending } from "./Pending";
import { useRead } from "./reads";
import { linkTo } from "./views";

export function shortId(id: string): string {
  return id.slice(0, 7);
}

/** Joins the lines of a paragraph that was wrapped for a terminal. Lists and trailers stay. */
function unwrapped(body: string): string {
  return body.replace(/^(\S.{49,})\n(?![\s*#>|-]|\d+[.)] |[\w-]+: )/gm, "$1 ");
}

function Byline({ commit }: { commit: Commit }) {
  const time = new Date(commit.time * 1000);
  return (
    <p class="facts">
      <code>{shortId(commit.id)}</code>
      <span class="shrinks">{commit.author}</span>
      <time>{time.toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}</time>
    </p>
  );
}

export function CommitMessage({ commit }: { commit: Commit }) {
  return (
    <article class="card commit">
      <h2>
        <Visible text={commit.subject} />
      </h2>
      {commit.body && (
        <p class="commit-body">
          <Visible text={unwrapped(commit.body)} />
        </p>
      )}
      <Byline commit={commit} />
    </article>
  );
}

export function Commits({ pane, diff }: { pane: string; diff: Diff }) {
  const { root, head, default_ref, ahead, behind } = diff.git;
  const read = useRead(
    (signal) => get("diff/commits", { pane, root }, signal),
    [head, default_ref, ahead, behind],
  );
  if (!read.value) return <Pending read={read} what="the commits" />;
  const { commits, omitted, recent } = read.value;
  if (!commits.length) return <Empty title="No commits yet" />;
  return (
    <>
      <h2 class="list-title">
        {recent
          ? "The latest commits"
          : `${counted(commits.length + (omitted ?? 0), "commit")} on this branch`}
      </h2>
      <ol class="card commits" aria-label="Commits">
        {commits.map((commit) => (
          <li key={commit.id} data-place={commit.id}>
            <a class="commit" href={linkTo(pane, { name: "commit", id: commit.id })}>
              <h3>
                <Visible text={commit.subject} />
              </h3>
              <Byline commit={commit} />
            </a>
          </li>
        ))}
      </ol>
      {omitted && <p class="footnote">{counted(omitted, "older commit")} not listed.</p>}
    </>
  );
}
