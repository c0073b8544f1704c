import { post } from "../api";
import { messageOf } from "../ui/action";
import { Icon } from "../ui/Icon";
import { toast } from "../ui/Sheet";

export async function uploadImage(pane: string, file: Blob, onPath: (path: string) => void) {
  toast("Uploading…");
  try {
    const { path } = await post("image", file, {
      query: { pane },
      timeout: 60_000,
    });
    onPath(`${/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`} `);
    toast("");
  } catch (error) {
    toast(messageOf(error));
  }
}

/** The image is saved beside the agent's work, and only its path is typed. */
export function ImageButton({ pane, onPath }: { pane: string; onPath(path: string): void }) {
  return (
    <label class="icon-button file-button">
      <Icon name="image" />
      <input
        type="file"
        accept="image/png,image/jpeg,image/gif,image/webp"
        aria-label="Attach an image"
        onChange={({ currentTarget }) => {
          const file = currentTarget.files?.[0];
          if (file) void uploadImage(pane, file, onPath);
          currentTarget.value = "";
        }}
      />
    </label>
  );
}
