// Whether a prompt that was sent has reached a transcript. No I/O.
import type { Entry } from "../../wire";
import type { Pending } from "../prompts";

/** Covers an agent's start, and a phone's clock that is a little ahead. */
const SLACK = 5 * 60_000;
/** The daemon cuts an entry's text at 20,000 characters, so only the start is compared. */
const COMPARED = 4000;

// An agent may change a paste's white space and invisible marks, and put a label for an image's path.
const CHANGEABLE =
  /\[Image #\d+\]|^\[image\]$|'[^'\n]*\.gothalo\/images\/\S+'|(?<!\S)\S*\.gothalo\/images\/\S+|[^\S\n]|\p{Cf}/gu;
const linesOf = (text = "") => text.replace(CHANGEABLE, "").split("\n").filter(Boolean);

export const isCommand = ({ text }: Pending) => /^(\/[\w:-]+(\s|$)|!)/.test(text);

/** An agent may join the prompts that it had queued into one message, each on lines of its own. */
function holds(message: Entry, prompt: Pending): boolean {
  const [said, sent] = [linesOf(message.text), linesOf(prompt.text)];
  if (said.join("").slice(0, COMPARED) === sent.join("").slice(0, COMPARED)) return true;
  return sent.length > 0 && `\n${said.join("\n")}\n`.includes(`\n${sent.join("\n")}\n`);
}

function messagesSince(prompt: Pending, session: string, entries: Entry[]): Entry[] {
  const isLater = ({ seq, ts }: Entry) =>
    prompt.session === session
      ? seq > (prompt.after ?? 0)
      : !(ts && Date.parse(ts) < prompt.at - SLACK);
  return entries.filter(
    (entry) => entry.role === "user" && entry.kind !== "tool_result" && isLater(entry),
  );
}

/** The entry that has the prompt's own words. */
export function findPrompt(prompt: Pending, session: string, entries: Entry[]): Entry | undefined {
  return messagesSince(prompt, session, entries).find((message) => holds(message, prompt));
}

export function isOfEarlierConversation(prompt: Pending, session: string | undefined): boolean {
  return Boolean(prompt.session) && session !== undefined && prompt.session !== session;
}

/** Whether the agent is known to have acted on a prompt, although its words are not there. */
export function wasTakenUnseen(prompt: Pending, session: string, entries: Entry[]): boolean {
  const wasTakenAtOnce = !prompt.doubt && !prompt.isQueued;
  // As /clear does.
  if (isOfEarlierConversation(prompt, session)) return wasTakenAtOnce || isCommand(prompt);
  // The next message is this one, as the agent rewrote it.
  if (wasTakenAtOnce && messagesSince(prompt, session, entries).length) return true;
  // Its place is further back than the entries that are loaded.
  const firstLoaded = entries[0]?.seq ?? 0;
  return !prompt.doubt && firstLoaded > (prompt.after ?? 0) + 1 && prompt.session !== undefined;
}
