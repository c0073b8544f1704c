import type { Chip } from "../../wire";
import { link, rows } from "../board";
import { useStore } from "../store";
import { useLoad } from "../ui/action";
import { Sheet } from "../ui/Sheet";
import { explain } from "./ExplainSheet";
import { useFindings } from "./Findings";
import { type Offer, PromptForm } from "./PromptForm";
import { usePaneSubject } from "./typed";

function offerOf({ params: { prompt = "", root, branch } }: Chip): Offer {
  return { prompt, root, branch };
}

/** A chip's prompt, which can be sent only while that chip is still offered. */
export function PromptSheet({ chip }: { chip: Chip }) {
  const pane = chip.params.pane ?? "";
  const { terminal } = usePaneSubject(pane);

  /** The chip as it is now. Throws the reason why there is none. */
  async function current(signal?: AbortSignal): Promise<Chip> {
    const source = (await explain(pane, signal)).find(({ kind }) => kind === chip.kind);
    const offered = source?.suggestions?.[0];
    if (!offered) throw new Error(source?.reason ?? "This is no longer needed. You can close it.");
    return offered;
  }

  const { value: now, error } = useLoad(current, [useStore(rows)[pane], useStore(link)]);
  const { attachment, list } = useFindings(now ?? chip);
  const { detail, params } = now ?? chip;
  return (
    <Sheet title={chip.label} sticky>
      <PromptForm
        subject={["chip", chip.kind, terminal]}
        pane={pane}
        first={offerOf(chip)}
        now={now && offerOf(now)}
        obstacle={error}
        preflight={current}
        attachment={attachment}
      >
        <p class="muted">
          {!error && detail}{" "}
          {params.pull_url && (
            <a class="pull-link" href={params.pull_url} target="_blank" rel="noopener noreferrer">
              Open the PR
            </a>
          )}
        </p>
        {list}
      </PromptForm>
    </Sheet>
  );
}
