import { rows } from "../board";
import { usable } from "../Chips";
import { paneTitle } from "../home/describe";
import { href } from "../route";
import { useStore } from "../store";
import type { Pane } from "../types";
import { openSheet, Sheet } from "../ui/Sheet";
import { ExplainSheet } from "./ExplainSheet";
import { NoteSheet } from "./NoteSheet";

export function PaneMenu({ pane }: { pane: Pane }) {
  const id = pane.pane_id;
  const chips = usable(useStore(rows)[id]);
  return (
    <Sheet title={paneTitle(pane)}>
      <p class="muted">
        {id} · {pane.foreground_cwd ?? pane.cwd}
      </p>
      <nav class="menu">
        <a href={href("diff", id)}>Changes</a>
        {chips
          .filter((chip) => chip.params.note)
          .map((chip) => (
            <button
              key={chip.label}
              type="button"
              onClick={() => openSheet(<NoteSheet chip={chip} />)}
            >
              About :{chip.params.port}
            </button>
          ))}
        <button type="button" onClick={() => openSheet(<ExplainSheet pane={id} />)}>
          Why no chip?
        </button>
      </nav>
    </Sheet>
  );
}
