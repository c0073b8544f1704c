import { useEffect, useState } from "preact/hooks";
import type { Question } from "../../wire";
import { ApiError, get } from "../api";
import { link } from "../board";
import { Store, useStore } from "../store";
import type { Pane } from "../types";
import { messageOf } from "../ui/action";
import { prepareBody } from "./Body";

const LOOK_AGAIN = 2000;
const MOST_KEPT = 100;
const NO_AGENT = 404;

interface Known {
  /** Undefined until crook has said. */
  question?: Question | null;
  error?: string;
}

/** So that a screen opens with its questions, and its rows do not grow a moment later. */
export const lastRead = new Store(new Map<string, Question | null>());
export const askingOf = (pane: Pane) => `${pane.terminal_id} ${pane.state_change_seq}`;

function remember(pane: Pane, question: Question | null): Known {
  const all = [...lastRead.value, [askingOf(pane), question] as const];
  lastRead.value = new Map(all.slice(-MOST_KEPT));
  return { question };
}

/** Most questions come with their pane, and cost no request. */
async function load(pane: Pane, signal: AbortSignal): Promise<Question | null> {
  try {
    const question =
      pane.question ?? (await get("question", { pane: pane.pane_id }, signal)).question;
    if (question) await prepareBody(question);
    return question;
  } catch (error) {
    if (error instanceof ApiError && error.status === NO_AGENT) return null;
    throw error;
  }
}

/** The pane's open question. It is polled for only while a change could go unannounced. */
export function useQuestion(pane: Pane) {
  const [known, setKnown] = useState<Known>(() => ({
    question: lastRead.value.get(askingOf(pane)),
  }));
  const [looks, setLooks] = useState(0);
  const lookAgain = () => setLooks((count) => count + 1);
  const isBlocked = pane.agent_status === "blocked";
  const isLinkDown = useStore(link) === "stale";

  useEffect(() => {
    if (!isBlocked) return setKnown({});
    const attempt = new AbortController();
    let timer = 0;
    function settle(news: Known) {
      if (attempt.signal.aborted) return;
      setKnown(({ question }) => ({ question, ...news }));
      // One that cannot be read may change, or become readable, and keep its seq.
      const mayChange = news.question?.kind === "unreadable";
      if (news.error || isLinkDown || mayChange) timer = setTimeout(lookAgain, LOOK_AGAIN);
    }
    load(pane, attempt.signal).then(
      (question) => settle(remember(pane, question)),
      (error) => settle({ error: messageOf(error) }),
    );
    return () => {
      attempt.abort();
      clearTimeout(timer);
    };
  }, [pane.pane_id, pane.state_change_seq, pane.question, isBlocked, isLinkDown, looks]);

  // A plan waits for what draws it.
  const isReady = pane.question && pane.question.kind !== "plan";
  const asked: Known = isReady ? { question: pane.question } : known;
  const current: Known = isBlocked ? asked : { question: null };
  return { ...current, lookAgain };
}
