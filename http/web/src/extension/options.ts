import { DEFAULT_ADDRESS } from "./messages";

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
  const answer = await chrome.runtime.sendMessage({
    kind: "call",
    route: "targets",
    query: { url: origin },
  });
  field("outcome").value =
    answer.error ?? "Paired. On a localhost page, click this extension's button.";
};
