import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Icon, IconButton } from "../ui/Icon";
import type { Upload } from "./uploads";

const LOST = "The browser did not keep this image. Remove this, and attach it again.";

function Thumbnail({ file }: { file?: Blob }) {
  const [address, setAddress] = useState("");
  useEffect(() => {
    if (!file) return;
    const made = URL.createObjectURL(file);
    setAddress(made);
    return () => URL.revokeObjectURL(made);
  }, [file]);
  return (
    <span class="thumbnail">
      {address ? (
        <img src={address} alt="" onError={() => setAddress("")} />
      ) : (
        <Icon name="image" />
      )}
    </span>
  );
}

interface Props {
  /** Nothing, while this tab does not hold the image. */
  upload?: Upload;
  isLost?: boolean;
  onRetry(): void;
  onRemove(): void;
  /** What can be done with it once it is uploaded. */
  children?: ComponentChildren;
}

/** An image whose path has not been typed yet. */
export function UploadRow({ upload, isLost, onRetry, onRemove, children }: Props) {
  const problem = isLost ? LOST : upload?.problem;
  const isUploaded = upload?.state === "uploaded";
  return (
    <div class="upload" data-problem={problem ? "" : undefined}>
      <Thumbnail file={upload?.file} />
      <p key={problem} role={problem ? "alert" : "status"}>
        {problem || (isUploaded ? "The image is uploaded." : "Uploading the image…")}
      </p>
      {upload && problem && (
        <button type="button" onClick={onRetry}>
          Try again
        </button>
      )}
      {isUploaded && children}
      <IconButton name="close" label="Remove the image" onClick={onRemove} />
    </div>
  );
}
