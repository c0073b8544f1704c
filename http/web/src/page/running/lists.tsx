// Each list has its own sheet: one that loaded into the menu would move its entries under a finger.
import type { SavedPrompt } from "../../wire";
import { get } from "../api";
import { PromptForm } from "../sheets/PromptForm";
import { usePaneSubject } from "../sheets/typed";
import { Problem, useLoad } from "../ui/action";
import { openSheet, Sheet } from "../ui/Sheet";
import { RunSheet } from "./RunSheet";

function Entry(props: { name: string; detail: string; onClick(): void }) {
  return (
    <button type="button" class="run-entry" onClick={props.onClick}>
      <span>{props.name}</span>
      {props.detail && <small>{props.detail}</small>}
    </button>
  );
}

function SavedPromptSheet({ pane, saved }: { pane: string; saved: SavedPrompt }) {
  const offer = { prompt: saved.text };
  const subject = ["saved", saved.name, usePaneSubject(pane).terminal];
  return (
    <Sheet title={saved.name} sticky>
      <PromptForm subject={subject} pane={pane} first={offer} now={offer} />
    </Sheet>
  );
}

function useOffered(pane: string) {
  return useLoad((signal) => get("pane/commands", { pane }, signal), [pane]);
}

export function PromptsSheet({ pane }: { pane: string }) {
  const { value, error } = useOffered(pane);
  return (
    <Sheet title="Saved prompts">
      <Problem text={error} />
      {!value && !error && <p class="muted">Reading…</p>}
      {value?.prompts.length === 0 && (
        <p class="muted">There are none yet. Add them under [prompts] in crook's config.toml.</p>
      )}
      <nav class="menu">
        {value?.prompts.map((saved) => (
          <Entry
            key={saved.name}
            name={saved.name}
            detail={saved.text}
            onClick={() => openSheet(<SavedPromptSheet pane={pane} saved={saved} />)}
          />
        ))}
      </nav>
    </Sheet>
  );
}

export function CommandsSheet({ pane }: { pane: string }) {
  const { value, error } = useOffered(pane);
  const terminal = value?.at_prompt ? value.terminal_id : undefined;
  const where = { pane, directory: value?.directory ?? "", terminal };
  return (
    <Sheet title="Project commands">
      <Problem text={error ?? value?.problems.join(" ")} />
      {!value && !error && <p class="muted">Reading…</p>}
      {value && !value.commands.length && !value.problems.length && (
        <p class="muted">There are no package.json scripts or make targets here.</p>
      )}
      <nav class="menu run-commands">
        {value?.commands.map((one) => (
          <Entry
            key={one.command}
            name={one.command}
            detail={one.detail}
            onClick={() => openSheet(<RunSheet title="Run a command" {...where} {...one} />)}
          />
        ))}
      </nav>
    </Sheet>
  );
}
