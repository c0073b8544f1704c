// The only part that talks to crook, and so the only one that uses the token.
import { isFromCrook, KEY_HEADER, NoReply } from "../requestKeys";
import type { Box } from "../wire";
import { activeKey, DEFAULT_ADDRESS, type Message } from "./messages";

const MARGIN = 16;

async function call(route: string, query: object = {}, body?: object, key?: string) {
  const { address = DEFAULT_ADDRESS, token } = await chrome.storage.local.get(["address", "token"]);
  const response = await fetch(`${address}/${route}?${new URLSearchParams({ ...query })}`, {
    method: body ? "POST" : "GET",
    body: body instanceof Blob ? body : body && JSON.stringify(body),
    headers: { Authorization: `Bearer ${token}`, ...(key && { [KEY_HEADER]: key }) },
    signal: AbortSignal.timeout(20_000),
  }).catch(() =>
    Promise.reject(key ? new NoReply() : new Error(`crook does not answer at ${address}.`)),
  );
  if (response.status === 401) throw new Error("Paste a token into this extension's options.");
  if (key && !isFromCrook(response)) throw new NoReply();
  return response
    .json()
    .catch((error) => Promise.reject(key && response.ok ? new NoReply() : error));
}

async function screenshot(windowId: number, box: Box, viewportWidth: number) {
  const picture = await fetch(await chrome.tabs.captureVisibleTab(windowId, { format: "png" }));
  const whole = await createImageBitmap(await picture.blob());
  const scale = whole.width / viewportWidth;
  const left = Math.max(0, (box.x - MARGIN) * scale);
  const top = Math.max(0, (box.y - MARGIN) * scale);
  const right = Math.min(whole.width, (box.x + box.width + MARGIN) * scale);
  const bottom = Math.min(whole.height, (box.y + box.height + MARGIN) * scale);
  const canvas = new OffscreenCanvas(right - left, bottom - top);
  canvas.getContext("2d")?.drawImage(whole, -Math.round(left), -Math.round(top));
  return call("review/blob", {}, await canvas.convertToBlob());
}

chrome.runtime.onMessage.addListener((message: Message, { tab }, respond) => {
  const answer =
    message.kind === "call"
      ? call(message.route, message.query, message.body, message.key)
      : screenshot(tab?.windowId ?? 0, message.box, message.viewportWidth);
  answer.then(respond, (error) =>
    respond({ error: error.message, noReply: error instanceof NoReply }),
  );
  return true;
});

chrome.action.onClicked.addListener(async ({ url }) => {
  const key = activeKey(new URL(url ?? "about:blank").origin);
  const stored = await chrome.storage.local.get([key, "token"]);
  if (stored.token) await chrome.storage.local.set({ [key]: !stored[key] });
  else await chrome.runtime.openOptionsPage();
});
