// What the reader has done with one conversation. It outlasts a reconnect, and the screen.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Entry, Subagent } from "../../wire";
import { Store } from "../store";

/** An element with `data-anchor`, and how far below the top of the list's window it is. */
export interface Anchor {
  name: string;
  top: number;
}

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
