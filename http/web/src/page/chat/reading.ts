// What the reader has done with one conversation. It outlasts a reconnect, and the screen.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Entry, Subagent } from "../../wire";
import { Store } from "../store";
import type { Anchor } from "../ui/anchors";

const MOST_WHOLES = 30;

export class Reading {
  /** The folds that were opened or closed by hand. */
  readonly folds = new Store<Record<string, boolean>>({});
  /** The entries that were fetched whole, by `seq`. */
  readonly wholes = new Store<Map<number, Entry>>(new Map());
  isAtEnd = true;
  /** The first few things in sight. Any one may be gone by the next time that they are needed. */
  anchors: Anchor[] = [];
  /** The last entry when the end was last in sight. */
  seenSeq = 0;
  /** The place is from before a reload, and what it is in may not have been drawn yet. */
  isReturning = false;

  keepWhole(entry: Entry) {
    const wholes = [...this.wholes.value, [entry.seq, entry] as const];
    this.wholes.value = new Map(wholes.slice(-MOST_WHOLES));
  }
}

export interface Conversation {
  pane: string;
  terminal: string;
  session: string;
  /** Empty for the agent's own conversation. */
  subagent: string;
  /** The whole roster, at every depth. */
  subagents: Subagent[];
  reading: Reading;
}

export const ConversationContext = createContext<Conversation | null>(null);

export function useConversation(): Conversation {
  return useContext(ConversationContext) as Conversation;
}
