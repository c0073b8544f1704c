// Attaching an image. It is saved beside the agent's work, and only its path is typed.
import { useLayoutEffect } from "preact/hooks";
import { findPane, snapshot } from "../board";
import { addToDraft } from "../chat/drafts";
import { navigations } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Icon } from "../ui/Icon";
import { toast } from "../ui/Sheet";
import { paneWith } from "./terminals";
import { UploadRow } from "./UploadRow";
import { attachToTerminal, removeUpload, tryUpload, type Upload, uploads } from "./uploads";

/** After this long the person may be doing something else, so a path waits for their tap. */
const EXPECTED_WITHIN = 10_000;

/** Types a path. False says that it cannot just now. */
type OnPath = (path: string) => boolean;

/** By pane, the keyboard of the terminal that is on the screen. */
const keyboards = new Map<string, OnPath>();

const typePath = (pane: string, path: string) => keyboards.get(pane)?.(path) ?? false;

/** Changes when a key would go to something else: another program, a question or another screen. */
function situation(pane: Pane | undefined): string {
  return `${pane?.pane_id} ${pane?.agent} ${pane?.agent_status === "blocked"} ${navigations.value}`;
}

/** Uploads an image for a terminal. Its path is typed unasked only while that is still expected. */
function uploadImage(paneId: string, file: Blob) {
  const pane = findPane(snapshot.value, paneId);
  const terminal = pane?.terminal_id ?? "";
  const [then, deadline] = [situation(pane), Date.now() + EXPECTED_WITHIN];
  const isExpected = () =>
    !document.hidden && Date.now() < deadline && situation(paneWith(terminal)) === then;
  attachToTerminal(terminal, file, (path) => isExpected() && typePath(paneId, path));
}

export function ImagePicker({ onPick }: { onPick(file: Blob): void }) {
  return (
    <label class="icon-button file-button">
      <Icon name="image" />
      <input
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp"
        aria-label="Attach an image"
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) onPick(file);
          currentTarget.value = "";
        }}
      />
    </label>
  );
}

/** A terminal's button. */
export function ImageButton({ pane, onPath }: { pane: string; onPath: OnPath }) {
  useLayoutEffect(() => {
    keyboards.set(pane, onPath);
    return () => void keyboards.delete(pane);
  });
  return <ImagePicker onPick={(file) => uploadImage(pane, file)} />;
}

/** The images that were attached in a pane's terminal, and whose paths have not been typed. */
export function TerminalImages({ pane, place }: { pane: Pane; place: "chat" | "terminal" }) {
  function use({ id, path = "" }: Upload) {
    if (place === "chat") addToDraft(pane.pane_id, path);
    else if (!typePath(pane.pane_id, path))
      return toast("The terminal is not connected. Try again when it is.");
    removeUpload(id);
  }

  return useStore(uploads)
    .filter(({ isForTerminal, terminal }) => isForTerminal && terminal === pane.terminal_id)
    .map((upload) => (
      <UploadRow
        key={upload.id}
        upload={upload}
        onRetry={() => tryUpload(upload.id)}
        onRemove={() => removeUpload(upload.id)}
      >
        <button type="button" onClick={() => use(upload)}>
          {place === "chat" ? "Add its path" : "Type its path"}
        </button>
      </UploadRow>
    ));
}
