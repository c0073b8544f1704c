import type { Chip } from "../../wire";
import { post } from "../api";
import { Problem, useLoad } from "../ui/action";
import { Sheet } from "../ui/Sheet";

const IS_LOCAL = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/.test(location.hostname);

/** The link is fetched first, because a phone blocks a tab that opens after a wait. */
function CommentLink({ chip }: { chip: Chip }) {
  const { pane = "", port = "" } = chip.params;
  const body = { pane, port, page_url: location.origin + location.pathname };
  const { value, error } = useLoad(() => post("preview", body), [pane, port]);
  return (
    <>
      <Problem text={error} />
      {value && (
        <a class="button primary" href={value.url} target="_blank" rel="noreferrer">
          Comment on this page
        </a>
      )}
    </>
  );
}

export function NoteSheet({ chip }: { chip: Chip }) {
  const { note, port = "", url } = chip.params;
  return (
    <Sheet title={chip.label}>
      {note?.split("\n\n").map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
      {url && port && <CommentLink chip={chip} />}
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
