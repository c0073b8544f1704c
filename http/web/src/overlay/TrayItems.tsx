import { useState } from "preact/hooks";
import { useStore } from "../page/store";
import { editsOf } from "../review";
import { Comment, Finish } from "./Editor";
import { CAPTURE_KEY } from "./events";
import { findItem, hasEdits, removeItem, useItem } from "./items";
import { Panel } from "./Panel";
import { titleOf } from "./tools";
import { setCapturing, tray } from "./tray";

/** An item of the tray. A page note with no id is a new one. */
export interface ItemName {
  list: "selections" | "pageNotes";
  id?: string;
}

/** Writes a note on the whole page, or changes the words of any item. */
export function Writing({ list, id, onClose }: ItemName & { onClose(): void }) {
  const item = useItem(list, id);
  const [selection] = useState(() => findItem("selections", id));
  const [subject] = useState(() => findItem(list, id) ?? { url: location.href });
  function discard() {
    item.discard();
    onClose();
  }
  return (
    <Panel title={selection ? titleOf(selection) : "A note on the whole page"} onClose={onClose}>
      <Comment
        remarks={item.remarks}
        onChange={(remarks) => item.write(remarks, subject)}
        tagged={Boolean(selection)}
      />
      <Finish label={id && "Done"} isBlank={item.isBlank} onDiscard={discard} onDone={onClose} />
    </Panel>
  );
}

export function TrayItems(props: { onEdit(item: ItemName): void; onMove(id?: string): void }) {
  const { selections, pageNotes, consoleErrors } = useStore(tray);
  const capturing = Boolean(sessionStorage.getItem(CAPTURE_KEY));
  return (
    <>
      <ol>
        {selections.map((selection, at) => (
          <li key={selection.id}>
            <p>
              <small>
                {at + 1}. {titleOf(selection)}
              </small>
              {[selection.comment, ...editsOf(selection)].filter(Boolean).join("\n")}
            </p>
            <button
              type="button"
              aria-label={`Edit ${at + 1}`}
              onClick={() => props.onEdit({ list: "selections", id: selection.id })}
            >
              Edit
            </button>
            {selection.kind === "element" && !hasEdits(selection) && (
              <button type="button" onClick={() => props.onMove(selection.id)}>
                Move
              </button>
            )}
            <button
              type="button"
              aria-label={`Remove ${at + 1}`}
              onClick={() => removeItem("selections", selection.id)}
            >
              ×
            </button>
          </li>
        ))}
        {pageNotes.map(({ id, comment }) => (
          <li key={id}>
            <p>
              <small>The whole page</small>
              {comment}
            </p>
            <button
              type="button"
              aria-label="Edit the note"
              onClick={() => props.onEdit({ list: "pageNotes", id })}
            >
              Edit
            </button>
            <button
              type="button"
              aria-label="Remove the note"
              onClick={() => removeItem("pageNotes", id)}
            >
              ×
            </button>
          </li>
        ))}
      </ol>
      <button type="button" aria-pressed={capturing} onClick={() => setCapturing(!capturing)}>
        Keep console errors{capturing && ` (${consoleErrors.length})`}
      </button>
    </>
  );
}
