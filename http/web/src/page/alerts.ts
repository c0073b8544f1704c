import type { PushMessage } from "../wire";
import { ALERTS_CACHE, BEARER_ENTRY } from "../worker/shared";
import { get, post, token } from "./api";
import { findPane, rows, snapshot } from "./board";

export function whyNoAlerts(): string | undefined {
  if (!isSecureContext)
    return "Alerts need HTTPS. Put tailscale serve in front of crook, or give it a certificate.";
  if (!("PushManager" in window)) return "On an iPhone, add this page to the Home Screen first.";
  if (Notification.permission === "denied")
    return "Notifications are blocked in this site's settings.";
}

export async function subscription(): Promise<PushSubscription | null> {
  return whyNoAlerts() ? null : (await navigator.serviceWorker.ready).pushManager.getSubscription();
}

async function register(current: PushSubscription) {
  await (await caches.open(ALERTS_CACHE)).put(BEARER_ENTRY, new Response(token.value));
  const { p256dh = "", auth = "" } = current.toJSON().keys ?? {};
  await post("push/subscribe", { endpoint: current.endpoint, keys: { p256dh, auth } });
}

export async function turnAlertsOn() {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error("Notifications were not allowed.");
  const { key } = await get("push/key", {});
  const { pushManager } = await navigator.serviceWorker.ready;
  await register(await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key }));
}

export async function turnAlertsOff() {
  const current = await subscription();
  if (!current) return;
  await post("push/unsubscribe", { endpoint: current.endpoint });
  await current.unsubscribe();
  await caches.delete(ALERTS_CACHE);
}

async function closeOutdated() {
  const layout = snapshot.value;
  if (!layout?.panes.length || !navigator.serviceWorker) return;
  for (const shown of await (await navigator.serviceWorker.ready).getNotifications()) {
    const { agent, status, news }: Partial<PushMessage> = shown.data ?? {};
    const pane = findPane(layout, agent ?? "");
    const holds = news
      ? (rows.value[agent ?? ""]?.some(({ kind }) => kind === news) ?? true)
      : pane?.agent_status === status;
    if (agent !== "test-agent" && !(pane && holds)) shown.close();
  }
}

/** A browser may renew its subscription unasked, and an iPhone gets no dismissals. */
export function keepAlertsCurrent(): () => void {
  subscription()
    .then((current) => current && register(current))
    .catch(() => {});
  return snapshot.subscribe(() => closeOutdated().catch(() => {}));
}
