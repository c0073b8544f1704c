// What the page says while its view is out of date.
import { useEffect, useState } from "preact/hooks";
import { currentAsOf, link } from "../board";
import { lastSeen } from "../lastSeen";
import { outage } from "../reach";
import { useStore } from "../store";

const REDRAW = 5000;

export interface Trouble {
  /** These two are short enough for the bar of a phone. */
  headline: string;
  hint: string;
  /** The same, in sentences. The first step is the likeliest to help. */
  summary: string;
  steps: string[];
}

const TROUBLES = {
  offline: {
    headline: "You are offline",
    hint: "Check Wi-Fi",
    summary: "You are offline, so this may be out of date.",
    steps: ["Connect to Wi-Fi or mobile data.", "Check that airplane mode is off."],
  },
  silent: {
    headline: "Computer not answering",
    hint: "Is it awake?",
    summary: "The computer does not answer, so this may be out of date.",
    steps: [
      "Check that the computer is awake and online.",
      "Check that this device has a signal, and that its VPN, such as Tailscale, is on.",
      "On the computer, run “crook doctor” to see whether crook is running.",
    ],
  },
  opening: {
    headline: "Not live yet",
    hint: "Connecting…",
    summary: "This is what the page last saw, and it may be out of date.",
    steps: ["Wait a moment. Chips and answers work once the page is live."],
  },
  behind: {
    headline: "Catching up…",
    hint: "Please wait",
    summary: "The latest has not arrived yet, so this may be out of date.",
    steps: [
      "Wait a moment.",
      "If this lasts, reload the page, or run “crook doctor” on the computer.",
    ],
  },
} satisfies Record<string, Trouble>;

/** Why the whole page is out of date, if it is. */
export function useTrouble(): Trouble | undefined {
  const cause = useStore(outage) ?? "behind";
  const [state, seen] = [useStore(link), useStore(lastSeen)];
  if (state === "stale") return TROUBLES[cause];
  return seen ? TROUBLES.opening : undefined;
}

function ageWords(seconds: number): string {
  if (seconds < 60) return `${Math.max(1, Math.round(seconds))} s old`;
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min old`;
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? `${hours} h old` : `${Math.floor(hours / 24)} d old`;
}

/** How old the view is, kept current. Empty if nothing was ever loaded. */
export function useAge(): string {
  const [, setDrawn] = useState(0);
  useEffect(() => {
    const redraw = () => document.hidden || setDrawn(Date.now());
    const timer = setInterval(redraw, REDRAW);
    document.addEventListener("visibilitychange", redraw);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", redraw);
    };
  }, []);
  const since = useStore(currentAsOf);
  return since ? ageWords((Date.now() - since) / 1000) : "";
}
