import { useLayoutEffect, useRef } from "preact/hooks";
import { info, needCount } from "../board";
import { MachineMenu } from "../sheets/MachineMenu";
import { useStore } from "../store";
import { NewTaskSheet } from "../tasks/NewTaskSheet";
import { Bar } from "../ui/Bar";
import { LinkStatus } from "../ui/Connection";
import { Icon, IconButton } from "../ui/Icon";
import { openSheet } from "../ui/Sheet";
import { needWords } from "./describe";
import { filter, setFilter } from "./view";
import { WorkList } from "./WorkList";

function FilterField({ text }: { text: string }) {
  const field = useRef<HTMLInputElement>(null);
  // Not after Back, where a keyboard would cover what was found.
  useLayoutEffect(() => void (text || field.current?.focus()), []);
  return (
    <search class="filter">
      <input
        ref={field}
        type="search"
        aria-label="Filter"
        placeholder="Task, repo, branch or command"
        autoCapitalize="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setFilter(event.currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => {
          if (key === "Escape") setFilter(null);
          else if (key === "Enter") currentTarget.blur();
        }}
      />
      <IconButton name="close" label="Close the filter" onClick={() => setFilter(null)} />
    </search>
  );
}

/** The inbox. With `isBeside` it stands beside another screen, which may show `openPane`. */
export function Home({ isBeside, openPane }: { isBeside?: boolean; openPane?: string }) {
  const [count, text] = [useStore(needCount), useStore(filter)];
  const subtitle = (
    <>
      {count > 0 && <b class="needs">{needWords(count)}</b>}
      <LinkStatus />
    </>
  );
  const list = <WorkList filter={text?.trim() ?? ""} openPane={openPane} />;
  return (
    <>
      <Bar
        title={useStore(info)?.server_name ?? "crook"}
        subtitle={subtitle}
        below={text !== null && <FilterField text={text} />}
      >
        {text === null && (
          <IconButton name="search" label="Filter the list" onClick={() => setFilter("")} />
        )}
        <IconButton name="menu" label="Menu" onClick={() => openSheet(<MachineMenu />)} />
        <button
          type="button"
          class="new-task"
          aria-label="New task"
          onClick={() => openSheet(<NewTaskSheet />)}
        >
          <span>
            <Icon name="plus" />
            New task
          </span>
        </button>
      </Bar>
      {isBeside ? list : <main>{list}</main>}
    </>
  );
}
