import { type ComponentChildren, Fragment } from "preact";
import type { Chip } from "../wire";
import { REQUIRED } from "./actions";
import { deskLink, IS_AT_DESK } from "./desk";
import { href } from "./route";
import { RunAgainSheet } from "./running/RunSheet";
import { CleanUpSheet } from "./sheets/CleanUpSheet";
import { NoteSheet } from "./sheets/NoteSheet";
import { PromptSheet } from "./sheets/PromptSheet";
import { StartSheet } from "./sheets/StartSheet";
import { Icon, type IconName } from "./ui/Icon";
import { useLongPress } from "./ui/longPress";
import { openSheet } from "./ui/Sheet";

/** About how many characters of chips fit across a phone. */
export const LINE = 50;
/** A chip's icon and padding, in characters. */
const AROUND_A_LABEL = 8;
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

function ChipButton({ chip, isBrief, isOld }: { chip: Chip; isBrief: boolean; isOld?: boolean }) {
  const { pane = "", url, note } = chip.params;
  const showNote = () => openSheet(<NoteSheet chip={chip} />);
  const common = {
    class: "chip",
    title: chip.detail,
    "data-kind": chip.kind,
    "data-action": chip.action,
    ...useLongPress(!isOld && (note || url) ? showNote : undefined),
  };
  const face = (
    <>
      <Icon name={(chip.action !== "show_note" && ICONS.get(chip.kind)) || "note"} />
      <span class="chip-text">
        <b>
          {chip.label}
          {chip.performer === "agent" && "…"}
        </b>{" "}
        {chip.detail && <small class={isBrief ? "unseen" : undefined}>{chip.detail}</small>}
      </span>
    </>
  );

  if (isOld) {
    return (
      <button {...common} type="button" disabled>
        {face}
      </button>
    );
  }
  const atDesk = deskLink(chip);
  if (atDesk) {
    return (
      <a {...common} data-action="open_url" href={atDesk} target="_blank" rel="noopener noreferrer">
        <Icon name="open" />
        <span class="chip-text">
          <b>Open :{chip.params.port}</b>{" "}
          <small class={isBrief ? "unseen" : undefined}>on this computer</small>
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
        <b>Comment…</b>
      </span>
    </button>
  );
}

/** The chips whose details fit whole in a line of so many characters, the best chip's first. */
function withRoomForDetail(chips: Chip[], room: number): Chip[] {
  let left = room - chips.reduce((sum, chip) => sum + chip.label.length + AROUND_A_LABEL, 0);
  if (chips.length === 1 && room) return chips; // Alone, it may end in an ellipsis.
  return chips.filter(({ detail = "" }) => {
    if (detail.length > left) return false;
    left -= detail.length;
    return true;
  });
}

interface Props {
  chips: Chip[];
  /** In characters. Details that would not fit are left out. */
  room?: number;
  /** They are from an earlier opening, and are shown disabled. */
  isOld?: boolean;
  /** What follows the chips in their row. */
  children?: ComponentChildren;
}

export function Chips({ chips, room = Infinity, isOld, children }: Props) {
  const detailed = withRoomForDetail(chips, room);
  return (
    <div class="chips">
      {chips.map((chip) => (
        <Fragment key={`${chip.kind} ${chip.params.port} ${chip.params.pane}`}>
          <ChipButton chip={chip} isBrief={!detailed.includes(chip)} isOld={isOld} />
          {!isOld && <CommentButton chip={chip} />}
        </Fragment>
      ))}
      {children}
    </div>
  );
}
