import { useState } from "preact/hooks";
import { editsOf, headingOf } from "../../review";
import type { Review } from "../../wire";
import { get, postOnce } from "../api";
import { snapshot } from "../board";
import { counted } from "../home/describe";
import { replace } from "../route";
import { useStore } from "../store";
import { Problem, useAction, useLoad } from "../ui/action";

interface Props {
  review: Review;
  draftId?: string;
  onChange(review: Review): void;
  onSent?(): void;
}

function Item(props: {
  heading: string;
  lines: string[];
  comment: string;
  onComment(text: string): void;
  onRemove(): void;
}) {
  return (
    <li class="card item">
      <h3>{props.heading}</h3>
      {props.lines.map((line) => (
        <p key={line} class="muted">
          {line}
        </p>
      ))}
      <textarea
        aria-label={`Comment on ${props.heading}`}
        rows={props.comment.split("\n").length + Math.floor(props.comment.length / 36)}
        value={props.comment}
        onInput={(event) => props.onComment(event.currentTarget.value)}
      />
      <button type="button" class="remove" onClick={props.onRemove}>
        Remove
      </button>
    </li>
  );
}

function Items({ review, onChange }: Props) {
  const { selections, pageNotes, consoleErrors } = review;
  return (
    <ul class="items">
      {selections.map((selection, at) => (
        <Item
          key={at}
          heading={headingOf(selection)}
          lines={[
            Object.values(selection.triage ?? {}).join(" · "),
            selection.text ?? "",
            ...editsOf(selection),
          ].filter(Boolean)}
          comment={selection.comment ?? ""}
          onComment={(comment) =>
            onChange({ ...review, selections: selections.with(at, { ...selection, comment }) })
          }
          onRemove={() => onChange({ ...review, selections: selections.toSpliced(at, 1) })}
        />
      ))}
      {pageNotes.map((note, at) => (
        <Item
          key={`note ${at}`}
          heading="The whole page"
          lines={[note.url ?? review.url]}
          comment={note.comment}
          onComment={(comment) =>
            onChange({ ...review, pageNotes: pageNotes.with(at, { ...note, comment }) })
          }
          onRemove={() => onChange({ ...review, pageNotes: pageNotes.toSpliced(at, 1) })}
        />
      ))}
      <li>
        <details class="fold">
          <summary>
            All that will be sent
            {consoleErrors.length > 0 && `, with ${counted(consoleErrors.length, "console error")}`}
          </summary>
          <pre>{JSON.stringify(review, null, 1)}</pre>
        </details>
      </li>
    </ul>
  );
}

/** A draft may have been written by the page's own scripts, so all of it is shown before it goes. */
export function SendReview(props: Props) {
  const { review, draftId, onSent } = props;
  const load = (signal: AbortSignal) => get("review/targets", { url: review.url }, signal);
  const targets = useLoad(load, [review.url, useStore(snapshot)]);
  const candidates = targets.value?.candidates ?? [];
  const [chosen, choose] = useState("");
  const target = candidates.find(({ paneId }) => paneId === chosen) ?? candidates[0];
  const [warned, setWarned] = useState(false);
  const isWorking = target?.status === "working";

  const send = useAction(async () => {
    if (!target) return;
    // If the last try did arrive, it is this very review that the agent works on.
    if (isWorking && !warned && !send.isInDoubt) return setWarned(true);
    choose(target.paneId); // The list may change its order before a retry.
    const body = { ...review, paneId: target.paneId, draftId, confirm: warned };
    const sent = await postOnce("review/send", body, { topic: draftId ?? review.url });
    onSent?.();
    replace("sent", sent.pickId);
  });

  return (
    <>
      <Items {...props} />
      {target && (
        <label>
          Send to
          <select value={target.paneId} onChange={(event) => choose(event.currentTarget.value)}>
            {candidates.map(({ paneId, label, agent, status }) => (
              <option key={paneId} value={paneId}>
                {label} ({agent}, {status})
              </option>
            ))}
          </select>
        </label>
      )}
      <Problem text={targets.error ?? targets.value?.message ?? send.error} />
      {warned && isWorking && (
        <p class="stale">This agent is working. The review will wait until its turn ends.</p>
      )}
      <button
        type="button"
        class="button primary"
        disabled={!target || send.busy || !(review.selections.length + review.pageNotes.length)}
        onClick={() => send.run()}
      >
        {warned && isWorking ? "Send when it is free" : "Send review"}
      </button>
    </>
  );
}
