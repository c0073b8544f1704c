import { useLayoutEffect, useRef } from "preact/hooks";
import { link } from "../board";
import { outage } from "../reach";
import { Store, useStore } from "../store";
import { openSheet, Sheet } from "./Sheet";
import { type Trouble, useAge, useTrouble } from "./trouble";

const LINK_WORDS = { connecting: "Connecting…", live: "Live", polling: "Live", stale: "Not live" };

/** Whether the page is current, in a word. */
export function LinkStatus() {
  const state = useStore(link);
  return (
    <span class="status" data-status={state}>
      {useStore(outage) === "offline" ? "Offline" : LINK_WORDS[state]}
    </span>
  );
}

/** A page on the home screen has no browser around it to reload it with. */
export function ReloadButton() {
  return (
    <button type="button" class="button" onClick={() => location.reload()}>
      Reload the page
    </button>
  );
}

function Help({ trouble: { summary, steps } }: { trouble: Trouble }) {
  const age = useAge();
  return (
    <>
      <p>{summary}</p>
      <ul class="link-steps">
        {steps.map((step) => (
          <li key={step}>{step}</li>
        ))}
      </ul>
      <p class="muted">
        {age ? `What you see is ${age}.` : "Nothing has loaded yet."} The page keeps trying, and
        catches up by itself.
      </p>
    </>
  );
}

function ConnectionSheet({ warning }: { warning?: string }) {
  const [trouble, cause] = [useTrouble(), useStore(outage)];
  return (
    <Sheet title="Connection">
      {trouble ? <Help trouble={trouble} /> : <p>{warning ?? "The page is up to date again."}</p>}
      {/* Without crook, a reload could leave only the browser's error page. */}
      {!cause && (trouble || warning) && <ReloadButton />}
    </Sheet>
  );
}

interface NoticeProps {
  headline: string;
  detail: string;
  /** For a screen reader. It leaves out the age, or each change of that would be announced. */
  summary: string;
  warning?: string;
}

function Notice({ headline, detail, summary, warning }: NoticeProps) {
  return (
    <>
      <button
        type="button"
        class="link-notice"
        aria-haspopup="dialog"
        onClick={() => openSheet(<ConnectionSheet warning={warning} />)}
      >
        <b>{headline}</b> <span>{detail}</span>
      </button>
      <span class="unseen" role="alert">
        {summary}
      </span>
    </>
  );
}

/** The bars that could show the trouble. A laptop has two, and the last one speaks for both. */
const bars = new Store<object[]>([]);

function TroubleNotice({ trouble: { headline, hint, summary, steps } }: { trouble: Trouble }) {
  const [self, age] = [useRef(null), useAge()];
  useLayoutEffect(() => {
    bars.value = [...bars.value, self];
    return () => {
      bars.value = bars.value.filter((bar) => bar !== self);
    };
  }, []);
  if (useStore(bars).at(-1) !== self) return null;
  const detail = age ? `${age} · ${hint}` : hint;
  return <Notice headline={headline} detail={detail} summary={`${summary} ${steps[0]}`} />;
}

/**
 * Admits that the page is out of date. `warning` is a reason that holds for one screen alone.
 * It goes in the bar's title, in the subtitle's place, so that it moves and covers nothing.
 */
export function StaleBanner({ warning }: { warning?: string }) {
  const trouble = useTrouble();
  if (trouble) return <TroubleNotice trouble={trouble} />;
  if (!warning) return null;
  const detail = "Trying again · Tap for why";
  return <Notice headline="Not up to date" detail={detail} summary={warning} warning={warning} />;
}
