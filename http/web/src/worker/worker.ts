// The service worker: alerts, and a copy of the page's own files so that it opens at once.
import type { Posts, PushMessage } from "../wire";
import { get, post } from "./calls";
import { copyOf, HASHED_NAME, keepFile, renewCopy } from "./copy";
import { QUIET_TAG, replaceSubscription, type ShowScreen, storedBearer, TEST_PANE } from "./shared";

declare const self: ServiceWorkerGlobalScope;

type Alert = Partial<PushMessage>;

self.addEventListener("install", (event) => {
  void self.skipWaiting();
  // The first visit's files have loaded before there is a worker to see them.
  event.waitUntil(renewCopy().catch(() => {}));
});
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("fetch", (event) => {
  const { mode, destination, url } = event.request;
  const { pathname, search } = new URL(url);
  if (search) return; // It may hold a token, and the page's own files have none.
  if (mode === "navigate" && pathname === new URL(self.registration.scope).pathname) {
    event.respondWith(openPage(event));
  } else if (["script", "style"].includes(destination) && HASHED_NAME.test(pathname)) {
    event.respondWith(openFile(event));
  }
});

self.addEventListener("push", (event) => {
  const alert: Alert = event.data?.json() ?? {};
  const shown = alert.type === "dismiss" ? dismiss(alert) : announce(alert);
  event.waitUntil(Promise.all([shown, showCount(alert)]));
});

self.addEventListener("notificationclick", (event) => {
  const alert: Alert = event.notification.data ?? {};
  event.notification.close();
  event.waitUntil(event.action === "approve" ? approve(alert) : openPane(alert));
});

self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe(event)));

/** The copy is renewed behind the page, so even a build that cannot start is replaced. */
async function openPage(event: FetchEvent): Promise<Response> {
  const copy = await copyOf();
  event.waitUntil(renewCopy().catch(() => {}));
  return copy ?? fetch(event.request);
}

/** After an upgrade, only the copy has the files that an older page asks for. */
async function openFile(event: FetchEvent): Promise<Response> {
  const copy = await copyOf(event.request);
  if (copy) return copy;
  const response = await fetch(event.request);
  event.waitUntil(keepFile(event.request, response.clone()).catch(() => {}));
  return response;
}

/** Tells crook of the browser's new subscription. If that fails, the page does when it next opens. */
async function resubscribe({ oldSubscription: old, newSubscription }: PushSubscriptionChangeEvent) {
  if (!(await storedBearer())) return; // Alerts are off.
  const { pushManager, scope } = self.registration;
  const renewed =
    newSubscription ??
    (await pushManager.subscribe({
      userVisibleOnly: true,
      applicationServerKey: old?.options?.applicationServerKey ?? (await get("push/key")).key,
    }));
  await replaceSubscription(renewed, scope, {
    subscribe: (body) => post("push/subscribe", body),
    unsubscribe: (body) => post("push/unsubscribe", body),
  });
}

/** Puts the count on the app's icon. Zero clears it. A browser may have no badges, or refuse. */
async function showCount({ count }: Alert) {
  if (count === undefined || !("setAppBadge" in navigator)) return;
  await navigator.setAppBadge(Number(count)).catch(() => {});
}

function tagOf(alert: Alert): string {
  return `${alert.server_id}/${alert.agent}${alert.pull ? `#${alert.pull}` : ""}`;
}

async function close(tag: string) {
  for (const shown of await self.registration.getNotifications({ tag })) shown.close();
}

async function announce(alert: Alert) {
  const canApprove = alert.approvable === "1";
  const look = {
    // A system cuts the end off a long body, so what Approve would run comes first.
    body: (canApprove ? [alert.detail, alert.body] : [alert.body, alert.detail])
      .filter(Boolean)
      .join("\n"),
    tag: tagOf(alert),
    renotify: true,
    icon: "icon-192.png",
    data: alert,
    actions: canApprove ? [{ action: "approve", title: "Approve" }] : [],
  };
  const title = [alert.server_name, alert.project, alert.agent_title].filter(Boolean).join(" · ");
  await self.registration.showNotification(title, look);
  await close(QUIET_TAG);
}

/** Browsers punish a push that leaves nothing showing, unless the page is in view. */
async function dismiss(alert: Alert) {
  const tag = tagOf(alert);
  const others = (await self.registration.getNotifications()).filter((shown) => shown.tag !== tag);
  const windows = await self.clients.matchAll({ type: "window" });
  if (!others.length && !windows.some((page) => page.visibilityState === "visible")) {
    const count = Number(alert.count ?? 0);
    const waiting = count > 1 ? `${count} things are` : count ? "1 thing is" : "Nothing is";
    const look = { body: `${waiting} waiting for you.`, tag: QUIET_TAG, silent: true };
    await self.registration.showNotification(alert.server_name ?? "crook", look);
  }
  await close(tag);
}

async function approve(alert: Alert) {
  const answer: Posts["approve"]["body"] = {
    agent: alert.agent ?? "",
    seq: Number(alert.state_change_seq),
    fingerprint: alert.fingerprint,
  };
  const outcome: Partial<Posts["approve"]["reply"]> = await post("approve", answer).catch(() => ({
    reason: "crook did not answer",
  }));
  if (!outcome.applied) {
    const reason = outcome.reason?.replace(/\.$/, "");
    await announce({ ...alert, body: `Not approved: ${reason}.`, approvable: "" });
  }
}

async function openPane({ agent }: Alert) {
  const screen = agent && agent !== TEST_PANE ? `#/pane/${encodeURIComponent(agent)}` : "#/";
  const url = new URL(screen, self.registration.scope);
  const [page] = await self.clients.matchAll({ type: "window" });
  const message: ShowScreen = { show: screen };
  try {
    const moved = page && (await (await page.focus()).navigate(url));
    // To a page that was at that address already, this looked like any reload.
    if (moved) return moved.postMessage(message);
  } catch {
    // iOS lists a window that is still starting or has gone, and refuses to focus it. Opening one
    // may then only bring that window forward, so it is also told where to go.
    page?.postMessage(message);
  }
  await self.clients.openWindow(url);
}
