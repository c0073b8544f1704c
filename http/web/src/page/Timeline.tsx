import { href } from "./route";
import { FoldRow, isQuiet, TimelineRow } from "./timeline/TimelineRow";
import { type Entry, paneOf, useTimeline } from "./timeline/useTimeline";
import { Problem } from "./ui/action";
import { Bar, Empty } from "./ui/Bar";

function dayOf(ts: number): string {
  const [day, today, yesterday] = [new Date(ts), new Date(), new Date()];
  yesterday.setDate(today.getDate() - 1);
  if (day.toDateString() === today.toDateString()) return "Today";
  if (day.toDateString() === yesterday.toDateString()) return "Yesterday";
  return day.toLocaleDateString([], { weekday: "long", day: "numeric", month: "long" });
}

function byDay(entries: Entry[]): [string, Entry[]][] {
  const days = new Map<string, Entry[]>();
  for (const entry of entries) {
    const day = dayOf(entry.ts);
    days.set(day, [...(days.get(day) ?? []), entry]);
  }
  return [...days];
}

/** Each piece of news alone, and the quiet entries between them together. */
function runsIn(entries: Entry[]): Entry[][] {
  const runs: Entry[][] = [];
  for (const entry of entries) {
    const run = runs.at(-1);
    if (run?.[0] && isQuiet(run[0]) && isQuiet(entry)) run.push(entry);
    else runs.push([entry]);
  }
  return runs;
}

export function Timeline() {
  const { pages, error, loadOlder, showNewest, unfold } = useTimeline();
  const shown = pages?.entries.filter(({ id }) => id <= pages.newestShown) ?? [];
  const hasNews = pages && shown.length < pages.entries.length;

  function goToNews() {
    showNewest();
    scrollTo(0, 0);
  }

  /** A long run shows only its latest entry, until it is unfolded. */
  function rowsOf(run: Entry[]) {
    const ids = run.slice(1).map(({ id }) => id);
    const isFolded = ids.length > 1 && !ids.some((id) => pages?.unfolded.includes(id));
    const rows = (isFolded ? run.slice(0, 1) : run).map((entry) => (
      <TimelineRow key={entry.id} entry={entry} pane={pages && paneOf(entry, pages)} />
    ));
    if (isFolded)
      rows.push(
        <FoldRow key={`fold ${ids.at(-1)}`} count={ids.length} onOpen={() => unfold(ids)} />,
      );
    return rows;
  }

  return (
    <>
      <Bar title="Timeline" back={href()} />
      <main class="timeline">
        {hasNews && (
          <button type="button" class="timeline-news" onClick={goToNews}>
            Show what is new
          </button>
        )}
        {!pages && <Empty title={error ? "Cannot show the timeline" : "Loading…"}>{error}</Empty>}
        {pages && !shown.length && (
          <Empty title="Nothing yet">Your agents' last three days will show here.</Empty>
        )}
        {byDay(shown).map(([day, entries]) => (
          <section key={day}>
            <h2>{day}</h2>
            <ol>{runsIn(entries).flatMap(rowsOf)}</ol>
          </section>
        ))}
        {shown.length > 0 && (
          <footer>
            <Problem text={loadOlder.error || error} />
            {pages?.hasOlder ? (
              <button
                type="button"
                class="button"
                aria-busy={loadOlder.busy}
                onClick={() => loadOlder.run()}
              >
                {loadOlder.busy ? "Loading…" : "Show earlier"}
              </button>
            ) : (
              <p class="footnote">That is all. crook keeps three days, or 1,500 entries.</p>
            )}
          </footer>
        )}
      </main>
    </>
  );
}
