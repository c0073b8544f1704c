import type { ComponentChildren } from "preact";
import { useStore } from "../store";
import { Icon } from "../ui/Icon";
import { useConversation } from "./reading";

interface Props {
  /** What the reader's choice is kept under. A run has one name for each step, as it grows at both ends. */
  names: string[];
  /** Opening it also opens the fold of this name. */
  within?: string;
  startsOpen?: boolean;
  kind: "run" | "step" | "card";
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** What is inside is not drawn, or connected to, until it is opened. */
export function Fold({ names, within, startsOpen = false, kind, summary, children }: Props) {
  const { reading, subagent } = useConversation();
  const folds = useStore(reading.folds);
  const chosen = names.filter((name) => name in folds);
  const isOpen = chosen.length ? chosen.some((name) => folds[name]) : startsOpen;

  function toggle(event: Event) {
    event.preventDefault();
    const changed = [...names.slice(0, 1), ...chosen, ...(within ? [within] : [])];
    reading.folds.value = { ...folds, ...Object.fromEntries(changed.map((it) => [it, !isOpen])) };
  }

  return (
    <details class="unfolding" data-kind={kind} open={isOpen}>
      {/* biome-ignore lint/a11y/noStaticElementInteractions: a summary is a button already. */}
      <summary data-place={`${subagent} ${names[0]}`} onClick={toggle}>
        <Icon name="right" />
        {summary}
      </summary>
      {isOpen && (
        <div
          class="unfolded"
          data-place={kind === "run" ? undefined : `${subagent} in ${names[0]}`}
        >
          {children}
        </div>
      )}
    </details>
  );
}
