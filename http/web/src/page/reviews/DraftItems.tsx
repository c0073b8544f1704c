import { useLayoutEffect, useRef } from "preact/hooks";
import { editsOf, headingOf } from "../../review";
import type { Review } from "../../wire";
import { counted } from "../home/describe";

interface Props {
  review: Review;
  onChange(review: Review): void;
}

export const cardId = (itemId?: string) => `comment-${itemId}`;

function Item(props: {
  id?: string;
  heading: string;
  lines: string[];
  comment: string;
  onComment(text: string): void;
  onRemove(): void;
}) {
  const box = useRef<HTMLTextAreaElement>(null);
  // No word may be scrolled out of sight inside the box.
  useLayoutEffect(() => {
    if (!box.current) return;
    const { scrollHeight, clientHeight, offsetHeight, style } = box.current;
    if (scrollHeight > clientHeight)
      style.height = `${scrollHeight + offsetHeight - clientHeight}px`;
  });
  return (
    <li class="card item" id={cardId(props.id)}>
      <h2>{props.heading}</h2>
      {props.lines.map((line) => (
        <p key={line} class="muted">
          {line}
        </p>
      ))}
      <textarea
        aria-label={`Comment on ${props.heading}`}
        ref={box}
        rows={1}
        value={props.comment}
        onInput={(event) => props.onComment(event.currentTarget.value)}
      />
      <button type="button" class="remove" onClick={props.onRemove}>
        Remove
      </button>
    </li>
  );
}

export function DraftItems({ review, onChange }: Props) {
  const { selections, pageNotes, consoleErrors } = review;
  return (
    <ul class="items">
      {selections.map((selection, at) => (
        <Item
          key={selection.id}
          id={selection.id}
          heading={headingOf(selection)}
          lines={[
            selection.pageUrl === review.url ? "" : (selection.pageUrl ?? ""),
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
          key={note.id}
          id={note.id}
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
