import { useEffect, useMemo } from "preact/hooks";
import type { Entry } from "../../wire";
import { Dock } from "../pane/Dock";
import type { Pane } from "../types";
import { Empty } from "../ui/Bar";
import { Icon } from "../ui/Icon";
import { restartGuards } from "../ui/tapGuard";
import { stepsOf } from "./blocks";
import { Composer } from "./Composer";
import { Entries, ShowEarlier, SubagentFold } from "./Entries";
import { Links, LinksContext } from "./links";
import { useOutbox } from "./Outbox";
import { usePlace } from "./place";
import { ConversationContext } from "./reading";
import { useTranscript } from "./transcript";
import { Working } from "./Working";

const NO_ENTRIES: Entry[] = [];

/** Unfolds the question's card, and moves the focus to it. */
function showQuestion() {
  const card = document.querySelector(".dock .question");
  const toggle = card?.querySelector<HTMLElement>(":scope > header [aria-expanded]");
  if (toggle?.getAttribute("aria-expanded") === "false") toggle.click();
  card?.scrollIntoView({ block: "nearest" });
  toggle?.focus();
}

function WayDown(props: { isAsked: boolean; hasNews: boolean; toEnd(): void }) {
  const { isAsked, hasNews } = props;
  const words = isAsked ? "Go to the question" : hasNews ? "New below" : "";
  function go() {
    props.toEnd();
    restartGuards(); // Stop, or an answer, may now be under the finger.
    if (isAsked) showQuestion();
  }
  return (
    <button
      type="button"
      data-news={isAsked ? "question" : hasNews || undefined}
      aria-label={isAsked ? undefined : [words, "Go to the end"].filter(Boolean).join(". ")}
      onClick={go}
    >
      <Icon name="down" />
      {words}
    </button>
  );
}

function useLinks(pane: Pane, lastSeq: number): Links {
  const links = useMemo(() => new Links(pane.pane_id), [pane.pane_id]);
  useEffect(() => links.start(), [links]);
  useEffect(() => links.invalidateFiles(), [lastSeq, pane.agent_status, pane.foreground_cwd]);
  return links;
}

export function Chat({ pane }: { pane: Pane }) {
  const [id, terminal] = [pane.pane_id, pane.terminal_id];
  const transcript = useTranscript(id, terminal);
  const { session, entries, subagents, reading, problem, loadOlder } = transcript;
  // What is left from an earlier visit may not be the pane's conversation any more.
  const isCurrent = transcript.joins > 0;
  const { box, bubbles } = useOutbox(
    pane,
    isCurrent ? session : undefined,
    isCurrent ? entries : NO_ENTRIES,
  );
  const steps = useMemo(() => stepsOf(entries), [entries]);
  const conversation = useMemo(
    () => ({ pane: id, terminal, session: session ?? "", subagent: "", subagents, reading }),
    [id, terminal, session, subagents, reading],
  );
  const links = useLinks(pane, entries.at(-1)?.seq ?? 0);
  const { list, isAway, toEnd } = usePlace(reading, loadOlder);
  const lastSeq = steps.at(-1)?.entry.seq ?? 0;
  if (reading.isAtEnd) reading.seenSeq = lastSeq;
  useEffect(() => {
    if (bubbles.length && isCurrent) toEnd();
  }, [bubbles.length > 0 && bubbles.at(-1)?.key]);

  const calls = new Set(entries.map((entry) => entry.tool?.id));
  const unplaced = subagents.filter(
    (subagent) => !calls.has(subagent.tool_use_id) && !(subagent.done && subagent.tool_use_id),
  );
  const isAsked = pane.agent_status === "blocked";
  return (
    <LinksContext.Provider value={links}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll it. */}
      <section class="chat" aria-label="Conversation" tabIndex={0} {...list}>
        <div class="entries">
          {transcript.hasOlder && <ShowEarlier onClick={loadOlder} />}
          {problem && <Empty title="No conversation to show">{problem}</Empty>}
          {session !== undefined && !entries.length && !bubbles.length && (
            <Empty title="Nothing has been said yet" />
          )}
          <ConversationContext.Provider key={session} value={conversation}>
            <Entries steps={steps} />
            {unplaced.map((subagent) => (
              <SubagentFold key={subagent.agent_id} subagent={subagent} />
            ))}
          </ConversationContext.Provider>
          {bubbles}
          {pane.agent_status === "working" && <Working pane={pane} steps={steps} />}
        </div>
        <div class="way-down">
          {isAway && (
            <WayDown isAsked={isAsked} hasNews={lastSeq > reading.seenSeq} toEnd={toEnd} />
          )}
        </div>
      </section>
      <Dock pane={pane} place="chat" />
      <Composer pane={pane} box={box} />
    </LinksContext.Provider>
  );
}
