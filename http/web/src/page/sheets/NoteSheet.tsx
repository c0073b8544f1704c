import type { Chip } from "../../wire";
import { post } from "../api";
import { deskLink } from "../desk";
import { Problem, useLoad } from "../ui/action";
import { Sheet } from "../ui/Sheet";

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

/** At the desk no relay is in the way to add the overlay, so the extension does. */
function DeskSheet({ url, port }: { url: string; port: string }) {
  return (
    <Sheet title={`Comment on :${port}`}>
      <p>On this computer, design mode is a Chrome extension. Set it up once:</p>
      <ol class="steps">
        <li>
          Run <code>crook extension</code>, and load the folder that it prints at{" "}
          <code>chrome://extensions</code> with <b>Load unpacked</b>.
        </li>
        <li>
          In its options, give <code>{location.origin}</code> and the token from{" "}
          <code>crook extension --token</code>.
        </li>
        <li>Open the app, and click the extension's button.</li>
      </ol>
      <a class="button primary" href={url} target="_blank" rel="noreferrer">
        Open localhost:{port} on this computer
      </a>
      <p class="muted">
        A phone needs no extension. Reach crook by its tailnet name, hold the server's chip, and
        choose Comment on this page.
      </p>
    </Sheet>
  );
}

export function NoteSheet({ chip }: { chip: Chip }) {
  const { note, port = "", url } = chip.params;
  const atDesk = deskLink(chip);
  if (atDesk) return <DeskSheet url={atDesk} port={port} />;
  return (
    <Sheet title={chip.label}>
      {note?.split("\n\n").map((paragraph) => (
        <p key={paragraph}>{paragraph}</p>
      ))}
      {url && port && <CommentLink chip={chip} />}
    </Sheet>
  );
}
