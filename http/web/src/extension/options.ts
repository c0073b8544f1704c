import type { Gets } from "../wire";
import { DEFAULT_ADDRESS, type Message } from "./messages";

const form = document.forms[0] as HTMLFormElement;
const field = (name: string) => form.elements.namedItem(name) as HTMLInputElement;

void chrome.storage.local.get<Record<string, string>>(["address", "token"]).then((stored) => {
  field("address").value = stored.address ?? DEFAULT_ADDRESS;
  field("token").value = stored.token ?? "";
});

form.onsubmit = async (event) => {
  event.preventDefault();
  const { origin, protocol, hostname } = new URL(field("address").value);
  // crook may listen on its tailnet address only, which the manifest cannot know.
  if (!["localhost", "127.0.0.1"].includes(hostname)) {
    await chrome.permissions.request({ origins: [`${protocol}//${hostname}/*`] });
  }
  await chrome.storage.local.set({ address: origin, token: field("token").value.trim() });
  const query: Gets["review/targets"]["query"] = { url: origin };
  const trial: Message = { kind: "call", route: "review/targets", query };
  const answer = await chrome.runtime.sendMessage(trial);
  field("outcome").value =
    answer.error ?? "Paired. On a localhost page, click this extension's button.";
};
