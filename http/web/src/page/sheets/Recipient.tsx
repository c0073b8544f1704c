import { get } from "../api";
import { findPane, rows, snapshot } from "../board";
import { agentName } from "../home/describe";
import { useStore } from "../store";
import { usePoll } from "../ui/action";
import { Visible } from "../ui/Visible";
import { useTitles } from "./titles";

// No frame tells of every move, such as a new branch under a shell whose chips stay the same.
const LOOK_AGAIN = 2000;

/** Where a pane works, kept current. */
export function usePlace(pane: string) {
  const { foreground_cwd, agent } = findPane(useStore(snapshot), pane) ?? {};
  const signs = [pane, foreground_cwd, agent, useStore(rows)[pane]];
  return usePoll(LOOK_AGAIN, (signal) => get("prompt/place", { pane }, signal), signs);
}

interface Props {
  pane: string;
  /** The kind of agent that is about to be started there. */
  starting?: string;
}

function Names({ pane, starting }: Props) {
  const { value: place, error } = usePlace(pane);
  const record = findPane(useStore(snapshot), pane);
  const unknown = error || place ? "Not known" : "…";
  const kind = starting ?? record?.agent;
  const title = useTitles()(pane);
  const saysMore = record && !starting && title !== agentName(record);
  return (
    <dl class="recipient" aria-label="Where this goes" data-recipient={pane}>
      <dt>Repo</dt>
      <dd>
        <b>{place?.directory ? <Visible text={place.repo || "None"} /> : unknown}</b>{" "}
        <small>{place?.root || place?.directory}</small>
      </dd>
      <dt>Branch</dt>
      <dd>
        <b>{place?.directory ? <Visible text={place.branch || "None"} /> : unknown}</b>
      </dd>
      <dt>Agent</dt>
      <dd>
        <b>{kind ?? "None"}</b> <small>{saysMore && title}</small>
      </dd>
    </dl>
  );
}

/** The repo, the branch and the agent that a sheet acts on. Every sheet that sends has one. */
export function Recipient(props: Props) {
  return <Names key={props.pane} {...props} />;
}
