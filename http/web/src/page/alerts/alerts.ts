// Turning alerts on and off. They count as on only when crook holds this browser's subscription.
import {
  ALERTS_CACHE,
  BEARER_ENTRY,
  replaceSubscription,
  storedBearer,
  storedEndpoint,
} from "../../worker/shared";
import { get, post, token } from "../api";
import { isInApp, isInstalled, isIos, needsHandover } from "../platform";
import { outage } from "../reach";
import { Store } from "../store";

const NO_SERVICE =
  "This browser could not reach its notification service. Check the connection, and try again.";
const NO_WORKER = "This browser did not start the page's service worker. Reload, and try again.";
const DROPPED = "This browser's subscription has ended.";
const WORKER_PATIENCE = 10_000;

export interface Alerts {
  isOn: boolean;
  /** The person turned them on and never off, yet they are off. */
  hasStopped: boolean;
  /** Why the last push failed, or why they stopped. */
  problem: string;
}

const OFF: Alerts = { isOn: false, hasStopped: false, problem: "" };

/** Null until crook has said. */
export const alerts = new Store<Alerts | null>(null);

export function whyNoAlerts(): string | undefined {
  if (!isSecureContext)
    return "Alerts need HTTPS. Run “crook setup” on your computer, and scan its QR code.";
  if (isInApp) return "Alerts do not work inside another app. Open crook in your browser.";
  if (needsHandover) return "On an iPhone or iPad, alerts need crook on the Home Screen.";
  if (!("PushManager" in window && "Notification" in window && navigator.serviceWorker))
    return "This browser cannot get alerts. If this is a private window, try an ordinary one.";
  if (Notification.permission !== "denied") return;
  if (isIos) return "Notifications are blocked. Allow them in Settings › Notifications › crook.";
  return isInstalled
    ? "Notifications are blocked. Allow them for crook in this device's settings."
    : "Notifications are blocked. Allow them in this site's settings, beside the address.";
}

/** `ready` alone would wait for ever where the worker could not be installed. */
function worker(): Promise<ServiceWorkerRegistration> {
  return new Promise((resolve, reject) => {
    setTimeout(reject, WORKER_PATIENCE, new Error(NO_WORKER));
    navigator.serviceWorker.ready.then(resolve, reject);
  });
}

async function subscription(): Promise<PushSubscription | null> {
  return (await worker()).pushManager.getSubscription();
}

let lastChange: Promise<unknown> = Promise.resolve();

/** Makes changes take turns, so that a slow look cannot undo or outdate a tap that came after it. */
function change(work: () => Promise<Alerts>): Promise<void> {
  const done = lastChange.then(work).then(
    (state) => {
      alerts.value = state;
    },
    (error) => {
      throw error instanceof DOMException ? new Error(NO_SERVICE) : error;
    },
  );
  lastChange = done.catch(() => {});
  return done;
}

async function register(current: PushSubscription) {
  await replaceSubscription(current, (await worker()).scope, {
    subscribe: (body) => post("push/subscribe", body),
    unsubscribe: (body) => post("push/unsubscribe", body),
  });
  await (await caches.open(ALERTS_CACHE)).put(BEARER_ENTRY, new Response(token.value));
}

/** A crook with a new database has a new key, and services refuse its pushes to older subscriptions. */
async function hasOtherKey({ options }: PushSubscription): Promise<boolean> {
  if (!options?.applicationServerKey) return false;
  const { key } = await get("push/key", {});
  const bytes = atob(key.replaceAll("-", "+").replaceAll("_", "/"));
  return bytes !== String.fromCharCode(...new Uint8Array(options.applicationServerKey));
}

/** Whether crook has been told this page's address and bearer since the page was opened. */
let hasRegistered = false;

/** Asks crook what it holds, and hands it a subscription that the browser has renewed unasked. */
export function refreshAlerts(): Promise<void> {
  return change(async () => {
    if (whyNoAlerts()) return OFF;
    const [current, isWanted] = [await subscription(), Boolean(await storedBearer())];
    const stopped = (problem: string) => (isWanted ? { ...OFF, hasStopped: true, problem } : OFF);
    if (!current) return stopped(DROPPED);
    const { on, ended, problem } = await post("push/status", { endpoint: current.endpoint });
    if (ended) return stopped(problem);
    if (!on && (!isWanted || (await hasOtherKey(current)))) return stopped(DROPPED);
    if (!on || !hasRegistered) await register(current);
    hasRegistered = true;
    return { ...OFF, isOn: true, problem };
  });
}

export async function turnAlertsOn() {
  // Before any wait, since a browser asks only in answer to a tap.
  if ((await Notification.requestPermission()) !== "granted") {
    alerts.value = { ...OFF };
    if (whyNoAlerts()) return; // That is shown in any case.
    throw new Error("Notifications were not allowed.");
  }
  await change(async () => {
    const { key } = await get("push/key", {});
    // A browser would hand back the subscription that it has, even one that its service has ended.
    await (await subscription())?.unsubscribe();
    const options = { userVisibleOnly: true, applicationServerKey: key };
    await register(await (await worker()).pushManager.subscribe(options));
    return { ...OFF, isOn: true };
  });
}

export function turnAlertsOff(): Promise<void> {
  return change(async () => {
    const current = await subscription();
    for (const endpoint of new Set([current?.endpoint, await storedEndpoint()])) {
      if (endpoint) await post("push/unsubscribe", { endpoint });
    }
    await caches.delete(ALERTS_CACHE);
    await current?.unsubscribe().catch(() => {}); // crook sends no more in any case.
    return OFF;
  });
}

/** Whether the push service took it. If it did not, `alerts` has the reason. */
export async function sendTestAlert(): Promise<boolean> {
  const endpoint = (await subscription())?.endpoint ?? "";
  const { delivered } = await post("push/test", { endpoint });
  await refreshAlerts();
  if (!delivered && !alerts.value?.problem) throw new Error("The alert was not delivered in time.");
  return delivered;
}

/** An app on the Home Screen is seldom loaded afresh, so it looks again at each return. */
export function keepAlertsCurrent(): () => void {
  const look = () => void (document.hidden || outage.value || refreshAlerts().catch(() => {}));
  hasRegistered = false;
  look();
  document.addEventListener("visibilitychange", look);
  const unsubscribe = outage.subscribe(look);
  return () => {
    document.removeEventListener("visibilitychange", look);
    unsubscribe();
    alerts.value = null;
  };
}
