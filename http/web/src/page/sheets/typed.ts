// What the person has typed in sheets, by subject. It outlasts the sheet, and a reload of the tab.
import { useState } from "preact/hooks";
import { NoReply, newKey } from "../../requestKeys";
import { ApiError, FORGOTTEN } from "../api";
import { findPane, snapshot } from "../board";
import { tabStore, useStore } from "../store";

const MOST_KEPT = 50;

/** The kind of sheet, and then all that tells what this one is about from what another is. */
export type Subject = (string | number | boolean | undefined)[];

export interface Typed {
  subject: Subject;
  text: string;
  /** What the field held before the person changed it. */
  original: string;
  /** Names the request that sends it, so that a sheet that is opened again cannot send it twice. */
  id: string;
  /** It was sent, and the outcome is not known. */
  mayBeSent?: boolean;
}

/** The oldest first. */
const kept = tabStore<Typed[]>("crook.typed", []);

const isAbout = (subject: Subject) => (typed: Typed) =>
  JSON.stringify(typed.subject) === JSON.stringify(subject);

export function findTyped(isIt: (typed: Typed) => boolean): Typed | undefined {
  return kept.value.findLast(isIt);
}

export function forgetTyped(isIt: (typed: Typed) => boolean) {
  if (kept.value.some(isIt)) kept.value = kept.value.filter((typed) => !isIt(typed));
}

function keep(typed: Typed) {
  const others = kept.value.filter((one) => !isAbout(typed.subject)(one));
  kept.value = [...others, typed].slice(-MOST_KEPT);
}

/** A pane as a subject, as it was when the sheet opened. Its id alone may pass to another pane. */
export function usePaneSubject(id: string): { terminal: string; folder?: string } {
  return useState(() => {
    const pane = findPane(snapshot.value, id);
    const terminal = pane?.terminal_id ?? id;
    return { terminal, folder: pane?.foreground_cwd };
  })[0];
}

/** The text of a sheet's field, which is `initial` until the person changes it. */
export function useTyped(subject: Subject, initial = "") {
  const isIt = isAbout(subject);
  const typed = useStore(kept).find(isIt);
  const [ownId, setOwnId] = useState(() => typed?.id ?? newKey());
  const [text, id] = [typed?.text ?? initial, typed?.id ?? ownId];
  const original = typed?.original ?? initial;
  const discard = () => forgetTyped(isIt);

  function mark(mayBeSent: boolean) {
    const now = findTyped(isIt);
    if (now?.text === text) keep({ ...now, mayBeSent });
  }

  return {
    text,
    original,
    id,
    isChanged: Boolean(typed),
    mayBeSent: Boolean(typed?.mayBeSent),
    discard,
    write(next: string) {
      if (next === initial) discard();
      else keep({ subject, text: next, original, id });
    },
    /** The next request is a new one. */
    renewId() {
      const [now, id] = [findTyped(isIt), newKey()];
      setOwnId(id);
      if (now) keep({ ...now, id });
    },
    /**
     * Runs the request that sends `text`, and then forgets that, unless it has been changed since.
     * `isSure` says whether the reply is proof that it arrived.
     */
    async send<Reply>(request: () => Promise<Reply>, isSure = (_: Reply) => true): Promise<Reply> {
      mark(true);
      try {
        const reply = await request();
        if (isSure(reply)) forgetTyped((now) => isIt(now) && now.text === text);
        return reply;
      } catch (error) {
        const status = error instanceof ApiError ? error.status : undefined;
        mark(error instanceof NoReply || status === 0 || status === FORGOTTEN);
        throw error;
      }
    },
  };
}
