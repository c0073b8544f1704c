import type { SourceVerdict } from "../../wire";
import { actions } from "../actions";
import { get } from "../api";
import { rows } from "../board";
import { useStore } from "../store";
import { Problem, useLoad } from "../ui/action";
import { Sheet } from "../ui/Sheet";

export async function explain(pane: string, signal?: AbortSignal): Promise<SourceVerdict[]> {
  return (await get("suggestions/explain", { pane, actions }, signal)).sources;
}

function sentence(source: SourceVerdict): string {
  const chips = source.suggestions?.map((chip) =>
    [chip.label, chip.detail].filter(Boolean).join(": "),
  );
  return [chips?.join("; "), source.reason].filter(Boolean).join(". ");
}

export function ExplainSheet({ pane }: { pane: string }) {
  const row = useStore(rows)[pane];
  const { value: sources, error } = useLoad((signal) => explain(pane, signal), [pane, row]);
  return (
    <Sheet title="Why no chip?">
      <Problem text={error} />
      <ul class="reasons">
        {sources?.map((source) => {
          const [, subject, rest] = sentence(source).match(/^([^:]*(?::\d+)?:?)(.*)$/s) ?? [];
          return (
            <li key={source.kind} data-fired={source.fired}>
              <b>{subject}</b>
              {rest}
            </li>
          );
        })}
      </ul>
    </Sheet>
  );
}
