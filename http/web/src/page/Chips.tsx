import { Fragment } from "preact";
import type { Chip } from "../wire";
import { REQUIRED } from "./actions";
import { rows } from "./board";
import { deskLink, IS_AT_DESK } from "./desk";
import { href } from "./route";
import { RunAgainSheet } from "./running/RunSheet";
import { CleanUpSheet } from "./sheets/CleanUpSheet";
import { NoteSheet } from "./sheets/NoteSheet";
import { PromptSheet } from "./sheets/PromptSheet";
import { StartSheet } from "./sheets/StartSheet";
import { useStore } from "./store";
import { Icon, type IconName } from "./ui/Icon";
import { useLongPress } from "./ui/longPress";
import { openSheet } from "./ui/Sheet";

const ICONS = new Map<string, IconName>([
  ["git_conflict", "alert"],
  ["dev_server", "open"],
  ["git_dirty", "diff"],
  ["create_pr", "pull"],
  ["ci_failed", "alert"],
  ["pr_feedback", "chat"],
  ["pr_update", "up"],
  ["pr_ready", "check"],
  ["pr_open", "pull"],
  ["dev_server_local", "open"],
  ["clean_up", "check"],
  ["run_again", "terminal"],
  ["shell_idle", "play"],
  ["base_conflict", "alert"],
  ["git_review", "diff"],
]);

/** A newer daemon may send chips that this page cannot act on. Those are not shown. */
export function usable(chips: Chip[] = []): Chip[] {
  return chips.filter(
    (chip) =>
      chip.label &&
      REQUIRED.get(chip.action)?.every((name) => chip.params?.[name]) &&
      (chip.action !== "open_url" || /^https?:\/\//.test(chip.params.url ?? "")),
  );
}

function ChipButton({ chip }: { chip: Chip }) {
  const { pane = "", url, note } = chip.params;
  const showNote = () => openSheet(<NoteSheet chip={chip} />);
  const common = {
    class: "chip",
    "data-kind": chip.kind,
    ...useLongPress(note || url ? showNote : undefined),
  };
  const face = (
    <>
      <Icon name={(chip.action !== "show_note" && ICONS.get(chip.kind)) || "note"} />
      <span class="chip-text">
        <b>
          {chip.label}
          {chip.performer === "agent" && "…"}
        </b>{" "}
        {chip.detail && <small>{chip.detail}</small>}
      </span>
    </>
  );

  const atDesk = deskLink(chip);
  if (atDesk) {
    return (
      <a {...common} data-kind="dev_server" href={atDesk} target="_blank" rel="noopener noreferrer">
        <Icon name="open" />
        <span class="chip-text">
          <b>Open :{chip.params.port}</b> <small>on this computer</small>
        </span>
      </a>
    );
  }
  if (chip.action === "open_url") {
    return (
      <a {...common} href={url} target="_blank" rel="noopener noreferrer">
        {face}
      </a>
    );
  }
  if (chip.action === "open_diff" || chip.action === "open_branch_diff") {
    const view = chip.action === "open_diff" ? [] : ["branch"];
    return (
      <a {...common} href={href("diff", pane, ...view)}>
        {face}
      </a>
    );
  }
  function open() {
    if (chip.action === "start_agent") openSheet(<StartSheet pane={pane} />);
    else if (chip.action === "prompt_agent") openSheet(<PromptSheet chip={chip} />);
    else if (chip.action === "clean_up") openSheet(<CleanUpSheet root={chip.params.root ?? ""} />);
    else if (chip.action === "run_command") openSheet(<RunAgainSheet chip={chip} />);
    else showNote();
  }
  return (
    <button {...common} type="button" onClick={open}>
      {face}
    </button>
  );
}

/** Nobody holds a chip with a mouse, so at the desk the way to design mode is on show. */
function CommentButton({ chip }: { chip: Chip }) {
  const { port, url } = chip.params;
  if (!IS_AT_DESK || !port || !(url || deskLink(chip))) return null;
  return (
    <button
      class="chip"
      type="button"
      aria-label={`Comment on :${port}`}
      onClick={() => openSheet(<NoteSheet chip={chip} />)}
    >
      <Icon name="note" />
      <span class="chip-text">
        <b>Comment…</b> <small>on its page</small>
      </span>
    </button>
  );
}

export function ChipRow({ pane }: { pane: string }) {
  const chips = usable(useStore(rows)[pane]);
  if (!chips.length) return null;
  return (
    <div class="chips">
      {chips.map((chip) => (
        <Fragment key={`${chip.kind} ${chip.params.port}`}>
          <ChipButton chip={chip} />
          <CommentButton chip={chip} />
        </Fragment>
      ))}
    </div>
  );
}
