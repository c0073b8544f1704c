// What kind of device and browser the page is in. Only the way to alerts depends on it.
const agent = navigator.userAgent;

/** An iPad calls itself a Mac, but no Mac has a touch screen. */
const isIpad =
  agent.includes("iPad") || (agent.includes("Macintosh") && navigator.maxTouchPoints > 1);
export const isIos = isIpad || agent.includes("iPhone");

/** Opened from an icon on the Home Screen. */
export const isInstalled =
  matchMedia("(display-mode: standalone)").matches ||
  ("standalone" in navigator && navigator.standalone === true);

/** Inside another app, such as a QR scanner or a chat. Not all of them can be told. */
export const isInApp =
  !isInstalled &&
  (isIos ? !agent.includes("Safari/") || /GSA\//.test(agent) : /; wv\)/.test(agent));

/** Alerts need the Home Screen app or a real browser, and that will not have this one's storage. */
export const needsHandover = isInApp || (isIos && !isInstalled);

export const isChromeOnIos = agent.includes("CriOS/");

export function deviceName(): string {
  const kinds = ["iPhone", "Android", "Macintosh", "Windows", "Linux"];
  const kind = isIpad ? "iPad" : (kinds.find((one) => agent.includes(one)) ?? "Web");
  return `${kind} ${isInstalled ? "app" : "browser"}`;
}

/** Names the page that is running. */
export const BUILD = document.querySelector<HTMLMetaElement>("[name=crook-build]")?.content ?? "";
