// What a row of the inbox says of a question, and which answers it may offer. No I/O.
import type { Option, PaneSummary, Question } from "../../wire";

// About two lines of a phone each.
export const LONGEST_COMMAND = 80;
export const LONGEST_LEAD = 100;
/** A longer label says more than yes. */
const LONGEST_LABEL = 16;
// Codex's screen spends a row's two lines on these.
const SHORT_TITLES = new Map([
  ["Would you like to run the following command?", "Run this command?"],
  ["Would you like to make the following edits?", "Make these edits?"],
]);
const BOILERPLATE = ["Environment: local", "Description: Apply proposed file edits"];
const LABEL = /^(Reason|Destination): /;

export interface Brief {
  title: string;
  /** What the question is about, past its title. */
  lead: string;
  /** Only if all that it allows is in the title, the lead and the body, and those are short. */
  yes?: Option;
  no?: Option;
}

/** The folder is left out only if it is the one that the row names in full. */
function contextOf({ context }: Question, where?: PaneSummary): string[] {
  const lines = context.split("\n").filter((line) => !BOILERPLATE.includes(line));
  const top = where?.root ?? where?.directory;
  return lines
    .filter((line) => line !== `In ${top}` || top !== where?.directory)
    .map((line) => line.replace(LABEL, ""))
    .map((line) => (top ? line.replace(withinFolder(top), "$1") : line));
}

function withinFolder(folder: string): RegExp {
  return new RegExp(`^(In |)${folder.replace(/\W/g, "\\$&")}/(?=.)`);
}

function detailsOf(question: Question, where?: PaneSummary): string[] {
  const { kind, context, body, fields } = question;
  if (fields.length) return fields.map((field) => field.question);
  if (kind === "plan") return /[\p{L}\p{N}].*/u.exec(body) ?? [];
  if (kind === "edit" && !context) return body.match(/(?<=^\+\+\+ )(?!\/dev\/null$).+/gm) ?? [];
  return contextOf(question, where);
}

export function briefOf(question: Question, where?: PaneSummary): Brief {
  const { kind, body, options } = question;
  const title = SHORT_TITLES.get(question.title) ?? question.title;
  const lead = detailsOf(question, where)
    .filter((detail) => !title.includes(detail))
    .join(" · ");
  const fits = body.length <= LONGEST_COMMAND && title.length + lead.length <= LONGEST_LEAD;
  if (kind !== "command" || !body || !fits || body.split("\n").length > 2) return { title, lead };
  const bare = options.filter(({ scope, description }) => !scope.length && !description);
  const yes = bare.find(({ effect, label }) => effect === "allow" && label.length <= LONGEST_LABEL);
  return { title, lead, yes, no: yes && bare.find(({ effect }) => effect === "decline") };
}
