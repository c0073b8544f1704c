// What is wrong with a pull request, shown before any of it is quoted to an agent.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Chip, Finding } from "../../wire";
import { getHeld } from "../api";
import { Problem, useLoad } from "../ui/action";

const ROUTES = new Map<string, "pull/checks" | "pull/threads">([
  ["ci_failed", "pull/checks"],
  ["pr_feedback", "pull/threads"],
]);

/** It outlasts a new reply or a longer log, so that what was unticked stays so. */
const identity = ({ url, title }: Finding) => JSON.stringify([url, title]);

interface CardProps {
  finding: Finding;
  isLog: boolean;
  isChosen: boolean;
  onToggle(): void;
}

function Card({ finding: { title, url, note, code, text }, isLog, isChosen, onToggle }: CardProps) {
  return (
    <li class="finding" data-chosen={isChosen}>
      <header>
        <label>
          <input type="checkbox" checked={isChosen} onChange={onToggle} />
          <b>{title}</b>
        </label>
        {url && (
          <a href={url} target="_blank" rel="noopener noreferrer" aria-label={`Open ${title}`}>
            Open
          </a>
        )}
      </header>
      {note && <p class="note">{note}</p>}
      {code && <pre>{code}</pre>}
      {text && (isLog ? <Log text={text} /> : <p class="words">{text}</p>)}
    </li>
  );
}

/** It opens at its end, where the failure is. */
function Log({ text }: { text: string }) {
  const box = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => box.current?.scrollTo(0, box.current.scrollHeight), [text]);
  return (
    <pre ref={box} class="log">
      {text}
    </pre>
  );
}

/**
 * The list for a chip's sheet, and the text that goes after its prompt: exactly those that are
 * ticked. That is null while they are read, which they are again when the chip changes.
 */
export function useFindings(chip: Chip) {
  const route = ROUTES.get(chip.kind);
  const { pane = "", head, feedback_at } = chip.params;
  const [tries, setTries] = useState(0);
  const [unticked, setUnticked] = useState<string[]>([]);
  const wanted = JSON.stringify([head, chip.detail, feedback_at, tries]);
  const { value } = useLoad(
    async (signal) => {
      const found =
        route && (await getHeld(route, { pane }, signal).catch((error: Error) => error));
      return { wanted, found };
    },
    [wanted],
  );
  if (!route) return { attachment: "", list: null };

  const found = value?.wanted === wanted ? value.found : undefined;
  if (!found) return { attachment: null, list: <p class="muted">Reading from GitHub…</p> };
  if (found instanceof Error) {
    const list = (
      <>
        <Problem text={`${found.message} The agent can still look for itself.`} />
        <button type="button" class="button" onClick={() => setTries(tries + 1)}>
          Try again
        </button>
      </>
    );
    return { attachment: "", list };
  }

  const isChosen = (finding: Finding) => !unticked.includes(identity(finding));
  const chosen = found.findings.filter(isChosen).map(({ quoted }) => quoted);
  const toggle = (key: string) =>
    setUnticked(unticked.includes(key) ? unticked.filter((k) => k !== key) : [...unticked, key]);
  const list = (
    <>
      <ul class="items">
        {found.findings.map((finding, at) => (
          <Card
            key={at}
            finding={finding}
            isLog={route === "pull/checks"}
            isChosen={isChosen(finding)}
            onToggle={() => toggle(identity(finding))}
          />
        ))}
      </ul>
      <p class="muted">
        {found.findings.length
          ? "What is ticked goes after your words, quoted as other people's text. "
          : "GitHub lists none at present. "}
        {found.left_out > 0 && `${found.left_out} more would not fit. `}
      </p>
    </>
  );
  return { attachment: chosen.length ? [found.introduction, ...chosen].join("\n\n") : "", list };
}
