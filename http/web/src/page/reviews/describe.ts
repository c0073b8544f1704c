import { statusSentence } from "../../review";
import type { SentPick } from "../../wire";

export const folderName = (root: string) => root.split("/").findLast(Boolean) ?? root;

export const pageName = (url: string) => url.replace(/^https?:\/\//, "");

/** A linked work tree has its repo's name, so its folder tells it from the others. */
export function projectOf({ project, root }: SentPick): string {
  const folder = folderName(root);
  return folder === project || !folder ? project : `${project} (${folder})`;
}

export function subjectOf({ url, repo, branch }: SentPick): string {
  return repo ? `Changes in ${repo}${branch ? ` on ${branch}` : ""}` : pageName(url);
}

export function stateOf(sent: SentPick): string {
  if (sent.resentAs) return "It was sent again, as a new review.";
  if (!sent.returned) return statusSentence(sent);
  const replies = sent.followUps ? " Your replies to it are not among them." : "";
  // The note may say that its prompt is still in the agent's box.
  const why = sent.delivery_note ? ` ${sent.delivery_note}` : "";
  return `It did not reach the agent, so its comments are unsent again.${replies}${why}`;
}

/** With its day, unless that is today. */
export function timeOf(milliseconds: number): string {
  const then = new Date(milliseconds);
  const isToday = then.toDateString() === new Date().toDateString();
  const day = isToday ? {} : ({ month: "short", day: "numeric" } as const);
  return then.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
}
