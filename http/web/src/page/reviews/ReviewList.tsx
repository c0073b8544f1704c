import { useState } from "preact/hooks";
import { editsOf } from "../../review";
import type { SentPick, WaitingDraft } from "../../wire";
import { get } from "../api";
import { snapshot } from "../board";
import { Unsent } from "../comments/Unsent";
import { counted } from "../home/describe";
import { href } from "../route";
import { useStore } from "../store";
import { Problem, usePoll } from "../ui/action";
import { Bar, Empty } from "../ui/Bar";
import { folderName, pageName, projectOf, stateOf, subjectOf, timeOf } from "./describe";

const LOOK_AGAIN = 5000;
const MAX_TEXT = 200;

interface Row {
  to: string;
  project: string;
  time?: number;
  text: string;
  subject: string;
  state: string;
}

function draftRow({ id, review, root, changedAt }: WaitingDraft): Row {
  const said = [
    ...review.pageNotes.map((note) => note.comment),
    ...review.selections.map((selection) => selection.comment || editsOf(selection).join(", ")),
  ];
  return {
    to: href("draft", id),
    project: folderName(root ?? ""),
    time: changedAt,
    text: said.filter(Boolean).join(" · ").slice(0, MAX_TEXT),
    subject: pageName(review.url),
    state: `A draft with ${counted(said.length, "comment")}`,
  };
}

function sentRow(sent: SentPick): Row {
  return {
    to: href("sent", sent.pickId),
    project: sent.repo ? subjectOf(sent) : projectOf(sent),
    time: sent.sentAt,
    text: sent.summary,
    subject: sent.repo ? "" : subjectOf(sent),
    state: stateOf(sent),
  };
}

function ReviewRow({ to, project, time, text, subject, state }: Row) {
  return (
    <li>
      <a class="review-row" href={to}>
        <h2>{project || "Unknown project"}</h2>
        {time ? <time dateTime={new Date(time).toISOString()}>{timeOf(time)}</time> : null}
        {text && <p class="words">{text}</p>}
        {subject && <p class="muted subject">{subject}</p>}
        <p class="muted">{state}</p>
      </a>
    </li>
  );
}

export function ReviewList() {
  const list = (signal: AbortSignal) => get("review/list", {}, signal);
  const { value, error } = usePoll(LOOK_AGAIN, list, [useStore(snapshot)]);
  const [discards, setDiscards] = useState(0);
  const unsent = usePoll(LOOK_AGAIN, (signal) => get("comments/all", {}, signal), [discards]);
  const trees = unsent.value?.trees ?? [];
  const rows = value ? [...value.drafts.map(draftRow), ...value.sent.map(sentRow)] : [];
  return (
    <>
      <Bar title="Reviews" back={href()} />
      <main class="content">
        <Problem text={error ?? unsent.error} />
        <Unsent trees={trees} onChange={() => setDiscards(discards + 1)} />
        {value && !rows.length && !trees.length ? (
          <Empty title="No reviews yet">
            Hold a server's chip to comment on its page, or tap a line of a diff.
          </Empty>
        ) : (
          <ul class="card" hidden={!rows.length}>
            {rows.map((row) => (
              <ReviewRow key={row.to} {...row} />
            ))}
          </ul>
        )}
      </main>
    </>
  );
}
