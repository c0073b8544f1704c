import { useEffect } from "preact/hooks";
import { token } from "../api";
import { isChromeOnIos, isInApp, isIos } from "../platform";
import { replace } from "../route";
import { Problem, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { endGuide } from "./guideState";
import { handoverExpiry, startHandover } from "./handover";

/** A code is replaced while it still has the time that the steps take. */
const LEAST_LIFE = 5 * 60_000;
const LOOK_EVERY = 5000;

function ToHomeScreen() {
  return (
    <>
      <h1>Add crook to your Home Screen</h1>
      <p>An iPhone or iPad gets alerts only from there.</p>
      <ol class="steps">
        <li>
          Tap <b>Share</b> <Icon name="share" />
          {isChromeOnIos ? " in the address bar." : ". It may be in the browser's menu."}
        </li>
        <li>
          Choose <b>Add to Home Screen</b>. If it is not listed, open this page in Safari.
        </li>
        <li>
          Open <b>crook</b> from your Home Screen.
        </li>
      </ol>
    </>
  );
}

function ToBrowser() {
  const browser = isIos ? "Safari" : "your browser";
  return (
    <>
      <h1>Open crook in {browser}</h1>
      <p>Alerts do not work inside another app.</p>
      <ol class="steps">
        <li>Open this app's menu.</li>
        <li>
          Choose <b>Open in browser</b>, or copy the link and paste it into {browser}.
        </li>
      </ol>
    </>
  );
}

/** It does not use the code, so that it can be opened in one browser after another. */
export function HandoverScreen({ code }: { code: string }) {
  const renew = useAction(startHandover);
  const isPaired = Boolean(token.value);

  useEffect(() => {
    if (!isPaired) return;
    const timer = setInterval(() => {
      if (!document.hidden && handoverExpiry.value - Date.now() < LEAST_LIFE) void renew.run();
    }, LOOK_EVERY);
    return () => clearInterval(timer);
  }, [isPaired]);

  function stay() {
    endGuide();
    if (isPaired) replace();
    else replace(`pair=${code}`, "stay");
  }

  return (
    <main class="pairing handover">
      <img src="icon-192.png" alt="" width={72} height={72} />
      {isInApp ? <ToBrowser /> : <ToHomeScreen />}
      <p class="muted">
        If it asks for a code, type <code>{code}</code>. It works once, and lets in whoever has it
        or this link.
      </p>
      <Problem text={renew.error} />
      <button type="button" class="button" onClick={stay}>
        Continue here without alerts
      </button>
      {isPaired && (
        <button type="button" class="plain" disabled={renew.busy} onClick={() => renew.run()}>
          Get a new code
        </button>
      )}
    </main>
  );
}
