// A draft's images, until their paths are in its text.
import { UploadRow } from "../pane/UploadRow";
import { removeUpload, startUpload, tryUpload, uploads } from "../pane/uploads";
import { useStore } from "../store";
import { type Box, changeDraft, changeDraftWith } from "./drafts";

/** Ends the draft's wait for an image, in whichever box that draft is by now. */
function finish(id: string, path = "") {
  changeDraftWith(
    (draft) => draft.images?.includes(id),
    ({ text, images }) => ({
      text: `${text}${path && /\S$/.test(text) ? " " : ""}${path}`,
      images: images?.filter((other) => other !== id),
    }),
  );
}

export function attach(box: Box, file: Blob) {
  function take(path: string, id: string) {
    finish(id, path);
    return true;
  }

  const id = startUpload({ file, terminal: box.pane.terminal_id, isForTerminal: false, take });
  if (id) changeDraft(box, ({ images = [] }) => ({ images: [...images, id] }));
}

export function Attachments({ box, images }: { box: Box; images: string[] }) {
  const held = useStore(uploads);
  return images.map((id) => (
    <UploadRow
      key={id}
      upload={held.find((upload) => upload.id === id)}
      onRetry={() => tryUpload(id, box.pane.terminal_id)}
      onRemove={() => {
        removeUpload(id);
        finish(id);
      }}
    />
  ));
}
