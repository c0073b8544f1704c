import type { Chip } from "../types";
import { Sheet } from "../ui/Sheet";

const IS_LOCAL = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);

export function NoteSheet({ chip }: { chip: Chip }) {
  const { note = "", port = "" } = chip.params;
  return (
    <Sheet title={chip.label}>
      {note.split("\n\n").map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
      {IS_LOCAL && chip.action === "show_note" && /^\d+$/.test(port) && (
        <a
          class="button primary"
          href={`http://localhost:${port}`}
          target="_blank"
          rel="noreferrer"
        >
          Open localhost:{port} on this computer
        </a>
      )}
    </Sheet>
  );
}
