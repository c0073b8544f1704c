// How a review reads to a person. The overlay, the extension and the page share this.
import type { ReviewTarget, Selection, SentPick } from "./wire";

const STATUS_SENTENCES: Record<string, string> = {
  draft: "Saved as a draft. Nothing is sent until you send it from crook.",
  queued: "Sent. Waiting for the agent to start on it.",
  working: "The agent is working on it.",
  blocked: "The agent has a question for you.",
  done: "The agent has finished.",
  lost: "The agent has gone, or did not get it.",
};

/** It says "Sent" only once the agent has acknowledged the review. */
export function statusSentence(review: {
  status: string;
  held?: boolean;
  delivery_note?: string;
}): string {
  if (review.delivery_note) return review.delivery_note;
  if (review.held) return "Held until the agent's turn ends.";
  return STATUS_SENTENCES[review.status] ?? review.status;
}

/** Says so if a reply would not, or might not, reach the agent that got the review. */
export function recipientWarning({ recipient, resentAs }: SentPick): string | undefined {
  if (resentAs) return "This review was sent again, and replies go to the new one.";
  if (recipient === "gone") {
    return "The agent that got this has gone, or is in another conversation. It cannot get a reply.";
  }
  if (recipient === "unsure") return "crook cannot tell whether this is the agent that got it.";
  return undefined;
}

/** A draft can wait for weeks, while its work tree is put to other uses. */
export function branchWarning(begunOn?: string, agent?: ReviewTarget): string | undefined {
  if (!begunOn || !agent?.branch || agent.branch === begunOn) return undefined;
  return `This draft was begun on ${begunOn}. The work tree is now on ${agent.branch}.`;
}

export function headingOf({ kind, source, tag }: Selection): string {
  if (kind === "drawing") return "Drawing";
  const place = source && `${source.file}${source.line ? `:${source.line}` : ""}`;
  return [tag && `<${tag}>`, place].filter(Boolean).join(" ");
}

export function editsOf({ styleChanges = [], textChange }: Selection): string[] {
  const changes = [...(textChange ? [{ property: "text", ...textChange }] : []), ...styleChanges];
  return changes.map(({ property, from, to }) => `${property}: ${from} → ${to}`);
}
