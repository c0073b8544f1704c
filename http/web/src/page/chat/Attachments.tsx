// A draft's images, until their paths are in its text.
import { useEffect, useState } from "preact/hooks";
import { UploadRow } from "../pane/UploadRow";
import { removeUpload, resumeUploads, tryUpload, uploads } from "../pane/uploads";
import { useStore } from "../store";
import { type Box, finishImage } from "./drafts";

/** Another tab names an image in the draft at once, and has stored it within this time. */
const STORED_WITHIN = 2000;

function Attachment({ id, box }: { id: string; box: Box }) {
  const upload = useStore(uploads).find((one) => one.id === id);
  const [isLost, setLost] = useState(false);
  useEffect(() => {
    if (upload) return;
    const timer = setTimeout(() => resumeUploads().then(() => setLost(true)), STORED_WITHIN);
    return () => clearTimeout(timer);
  }, [Boolean(upload)]);
  return (
    <UploadRow
      upload={upload}
      isLost={isLost && !upload}
      onRetry={() => tryUpload(id, box.pane.terminal_id)}
      onRemove={() => {
        removeUpload(id);
        finishImage(id);
      }}
    />
  );
}

export function Attachments({ box, images }: { box: Box; images: string[] }) {
  return images.map((id) => <Attachment key={id} id={id} box={box} />);
}
