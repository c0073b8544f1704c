// Moves to the page that crook serves, when that is another build, at a moment that loses nothing.
import { renewCopy } from "../worker/copy";
import { isWriting } from "./api";
import { servedBuild } from "./board";
import { retried } from "./follow";
import { BUILD } from "./platform";
import { navigations, route } from "./route";
import { tabStore } from "./store";
import { sheet } from "./ui/Sheet";

/** If a reload does not bring the build, as behind a proxy that caches, another would not either. */
const reloadedFor = tabStore("crook.reloaded-for", "");

export function keepUpgrading(): () => void {
  const listening = new AbortController();
  const { signal } = listening;
  let isTouched = false;
  /** The build that a reload would open. */
  let ready = "";

  function reload() {
    if (!ready || ready !== servedBuild.value || sheet.value || isWriting()) return;
    reloadedFor.value = ready;
    location.reload();
  }

  const prepare = retried(async () => {
    const build = servedBuild.value;
    if (build === BUILD && reloadedFor.value) reloadedFor.value = "";
    if (["", BUILD, reloadedFor.value].includes(build)) return;
    if (navigator.serviceWorker?.controller) await renewCopy();
    ready = build;
    if (!isTouched) reload();
  }, signal);

  function onTouch() {
    isTouched = true;
  }

  for (const type of ["pointerdown", "keydown", "wheel"]) {
    addEventListener(type, onTouch, { signal, capture: true, passive: true });
  }
  // Only at the inbox: another screen may be hidden by its own chooser of images.
  document.addEventListener("visibilitychange", () => route.value[0] || reload(), { signal });
  const stops = [servedBuild.subscribe(prepare), navigations.subscribe(reload)];
  prepare();
  return () => {
    listening.abort();
    for (const stop of stops) stop();
  };
}
