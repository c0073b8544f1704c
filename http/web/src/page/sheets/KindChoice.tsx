// Choosing the kind of agent to start, among those that are installed.
import { useState } from "preact/hooks";
import { get } from "../api";
import { useLoad } from "../ui/action";

const LAST_KIND = "crook.kind";
export const NO_AGENTS =
  "No agent is on crook's PATH. Install one, such as claude or codex, and try again.";

export function rememberKind(kind: string) {
  localStorage.setItem(LAST_KIND, kind);
}

/** The choice begins at the kind that was last started. */
export function useKind() {
  const offer = useLoad((signal) => get("agents/available", {}, signal), []);
  const kinds = offer.value?.agents.map((agent) => agent.kind);
  const [chosen, choose] = useState(localStorage.getItem(LAST_KIND));
  const kind = kinds?.find((name) => name === chosen) ?? kinds?.[0];
  return { kinds, kind, choose, error: offer.error };
}

interface Props {
  agent: ReturnType<typeof useKind>;
  disabled: boolean;
}

export function KindChoice({ agent: { kinds, kind, choose }, disabled }: Props) {
  return (
    <fieldset class="segments" aria-label="Agent" disabled={disabled}>
      {kinds?.map((name) => (
        <label key={name}>
          <input type="radio" name="kind" checked={name === kind} onChange={() => choose(name)} />
          {name}
        </label>
      ))}
    </fieldset>
  );
}
