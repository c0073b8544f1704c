// The pieces of work, in sections by how much they need the person.
import { useLayoutEffect, useRef } from "preact/hooks";
import { Guide } from "../alerts/Guide";
import { link, sessions, tasks } from "../board";
import { lastSeen } from "../lastSeen";
import { noteStaleTap } from "../pane/staleRows";
import { useQuestion } from "../question/useQuestion";
import { useStore } from "../store";
import { TaskList } from "../tasks/TaskList";
import { Empty } from "../ui/Bar";
import { Icon } from "../ui/Icon";
import { useNow } from "../ui/screen";
import { restartGuards } from "../ui/tapGuard";
import { useHeld } from "./hold";
import { useMembers } from "./members";
import { useKeptPlace } from "./place";
import { justRead, showsQuiet } from "./view";
import { WorkRow } from "./WorkRow";
import { arrange, matches, type Section, type Work } from "./work";

const HEADINGS: Record<Section, string> = {
  asking: "Needs an answer",
  unread: "Unread",
  todo: "To do",
  working: "Working",
  open: "Open",
  quiet: "Quiet",
};
/** So few rows fit a screen, and folding would save nothing. */
const FEW = 5;

/** What there is, or until crook has said, what was last seen. `sections` may be undefined then. */
function useContents() {
  const [current, seen, latest] = [useMembers(), useStore(lastSeen), useStore(tasks)];
  const [members, now, kept] = [current ?? seen?.members, useNow(), useStore(justRead)];
  const sections = members && arrange(members, now, kept);
  return { sections, cards: seen?.tasks ?? latest, isOld: seen !== null };
}

/** Reads the question of a row that the filter hides, since its words may match. */
function QuestionReader({ pane }: Pick<Work, "pane">) {
  useQuestion(pane);
  return null;
}

interface Props {
  filter: string;
  openPane?: string;
}

interface SectionsProps extends Props {
  sections: [Section, Work[]][];
  isOld: boolean;
}

function Sections({ sections, filter, openPane, isOld }: SectionsProps) {
  const all = sections.flatMap(([, works]) => works);
  const kinds = new Set(all.map(({ pane }) => pane.agent).filter(Boolean));
  const isQuietShown = useStore(showsQuiet) ?? (all.length <= FEW || sections.length === 1);
  const found = sections
    .map(([name, works]) => [name, works.filter((work) => matches(work, filter))] as const)
    .filter(([, works]) => works.length);
  if (!all.length)
    return <Empty title="No panes yet">Start a new task, or open a workspace in Herdr.</Empty>;
  if (!found.length) return <Empty title="Nothing matches">Try fewer words.</Empty>;

  function toggleQuiet() {
    showsQuiet.value = !isQuietShown;
  }

  return found.map(([name, works]) => {
    const folds = name === "quiet" && !filter;
    const heading = (
      <>
        {HEADINGS[name]} <span>{works.length}</span>
      </>
    );
    return (
      <section key={name} class="work" data-section={name}>
        <h2>
          {folds ? (
            <button type="button" aria-expanded={isQuietShown} onClick={toggleQuiet}>
              {heading}
              <Icon name={isQuietShown ? "down" : "right"} />
            </button>
          ) : (
            heading
          )}
        </h2>
        {(!folds || isQuietShown) && (
          <ul>
            {works.map((work) => (
              <WorkRow
                key={work.pane.pane_id}
                work={work}
                openPane={openPane}
                namesAgent={kinds.size > 1}
                isOld={isOld}
              />
            ))}
          </ul>
        )}
      </section>
    );
  });
}

export function WorkList(props: Props) {
  const list = useRef<HTMLDivElement>(null);
  const states = Object.entries(useStore(sessions));
  const down = states.filter(([, state]) => state === "down").map(([name]) => name);
  const isAllDown = states.length > 0 && down.length === states.length;
  const { sections, cards, isOld } = useHeld(list, useContents());
  const state = useStore(link);
  useKeptPlace(list);
  const asking = sections?.find(([name]) => name === "asking")?.[1] ?? [];
  // An agent that asks again goes last, and another's Yes takes the place of its own.
  useLayoutEffect(restartGuards, [asking.map(({ pane }) => pane.pane_id).join(), isOld]);
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only hears the clicks of its links.
    // biome-ignore lint/a11y/useKeyWithClickEvents: Enter on a link is a click too.
    <div
      ref={list}
      class="inbox"
      data-link={isOld ? "stale" : state}
      onClick={isOld ? noteStaleTap : undefined}
    >
      <Guide />
      <TaskList held={cards} isOld={isOld} />
      {asking
        .filter((work) => !isOld && !matches(work, props.filter))
        .map(({ pane }) => (
          <QuestionReader key={pane.pane_id} pane={pane} />
        ))}
      {isAllDown ? (
        <Empty title="Herdr is not running">
          Start it on your computer, and its panes will appear here.
        </Empty>
      ) : sections ? (
        <Sections sections={sections} isOld={isOld} {...props} />
      ) : state === "stale" ? (
        <Empty title="Nothing has loaded yet">Your panes appear once the computer answers.</Empty>
      ) : (
        <Empty title="Loading your panes…" />
      )}
      {!isAllDown && down.length > 0 && (
        <p class="footnote">Sessions that are not running: {down.join(", ")}</p>
      )}
    </div>
  );
}
