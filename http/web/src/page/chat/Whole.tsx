// Entries come cut to a size that suits a stream. These fetch and show the rest.
import type { Entry } from "../../wire";
import { get } from "../api";
import { useStore } from "../store";
import { Problem, useAction } from "../ui/action";
import { useConversation } from "./reading";

type Part = NonNullable<Entry["cut"]>[number];

/** The entry whole if that was fetched, and otherwise as it came. */
export function useWhole<Given extends Entry | undefined>(entry: Given): Given {
  const wholes = useStore(useConversation().reading.wholes);
  return ((entry && wholes.get(entry.seq)) ?? entry) as Given;
}

/** Goes under a part of an entry. If the part is cut, it says so and offers the rest. */
export function Rest({ entry, part }: { entry: Entry | undefined; part: Part }) {
  const { pane, subagent, session, reading } = useConversation();
  const fetching = useAction(async ({ seq, id }: Entry) => {
    reading.keepWhole(await get("agent-transcript/entry", { pane, subagent, session, seq, id }));
  });
  if (!entry?.cut?.includes(part)) return null;
  if (reading.wholes.value.has(entry.seq))
    return <p class="rest">Cut short. The rest cannot be shown here.</p>;
  return (
    <>
      <p class="rest">
        Cut short.
        <button type="button" disabled={fetching.busy} onClick={() => fetching.run(entry)}>
          Show the whole {part === "todos" ? "list" : part}
        </button>
      </p>
      <Problem text={fetching.error} />
    </>
  );
}
