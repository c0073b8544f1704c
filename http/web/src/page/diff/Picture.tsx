import { useState } from "preact/hooks";
import { getBlob } from "../api";
import type { Where } from "../comments";
import { useRead } from "./reads";
import { extensionOf } from "./views";

const TYPES = new Map([
  ["png", "image/png"],
  ["jpg", "image/jpeg"],
  ["jpeg", "image/jpeg"],
  ["gif", "image/gif"],
  ["webp", "image/webp"],
  ["avif", "image/avif"],
  ["bmp", "image/bmp"],
  ["ico", "image/x-icon"],
  ["svg", "image/svg+xml"],
]);

export function isImage(path: string): boolean {
  return TYPES.has(extensionOf(path));
}

/** Not a blob: URL. An SVG opened from one in a tab would run with the page's origin and token. */
function dataUrl(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

interface Props {
  where: Where;
  label?: "Before" | "After";
  /** It is read again when this changes. */
  version: unknown;
}

export function Picture({ where: { pane, root, path, revision }, label, version }: Props) {
  const { value, refusal, failure } = useRead(
    async (signal) => {
      const bytes = await getBlob("diff/image", { pane, root, path, revision }, signal);
      const typed = new Blob([bytes], { type: TYPES.get(extensionOf(path)) });
      return { url: await dataUrl(typed), size: sizeOf(bytes.size) };
    },
    [path, revision, version],
  );
  const [dimensions, setDimensions] = useState("");
  const [broken, setBroken] = useState<string>();
  const isDrawn = value && value.url !== broken;
  return (
    <figure class="picture" data-side={label}>
      {isDrawn ? (
        <img
          src={value.url}
          alt={label ? `${label}: ${path}` : path}
          onLoad={({ currentTarget: it }) =>
            setDimensions(`${it.naturalWidth} × ${it.naturalHeight}`)
          }
          onError={() => setBroken(value.url)}
        />
      ) : (
        <p>{value ? "This browser cannot draw it." : (refusal ?? failure ?? "Loading…")}</p>
      )}
      <figcaption>
        {label && <b>{label}</b>}
        {[isDrawn && dimensions, value?.size].filter(Boolean).join(" · ")}
      </figcaption>
    </figure>
  );
}
