import { useEffect, useRef, useState } from "preact/hooks";
import { beginGuide, isGuiding } from "./alerts/guideState";
import { startHandover } from "./alerts/handover";
import { ApiError, post, token, tryToken, wasUnpaired } from "./api";
import { UNPAIRED } from "./failures";
import { deviceName, isInstalled, isIos, needsHandover } from "./platform";
import { replace, route } from "./route";
import { useStore } from "./store";
import { Problem, useAction } from "./ui/action";

const DEAD_LINK = "This link no longer works. Run “crook pair” on your computer for a new one.";
const DEAD_HANDOVER = "The code that came from your browser is used or has expired.";

/**
 * `invitation` is the fragment of the link that opened the page: pair=CODE, token=BEARER, or
 * handover=CODE from a browser that is paired.
 */
export function Pairing({ invitation }: { invitation: string }) {
  const [code, setCode] = useState("");
  const isUnpaired = useStore(wasUnpaired);
  const hasDeclinedGuide = route.value[1] === "stay";
  const isLeaving = useRef(false);
  const pair = useAction(async (kind: string, secret: string) => {
    if (kind === "token") {
      // Tried first, or any link could sign this device out.
      await tryToken(secret).catch((error) => {
        throw error instanceof ApiError && error.status === 401 ? new Error(DEAD_LINK) : error;
      });
      token.value = secret;
    } else {
      const body = { code: secret, device_name: deviceName() };
      const { bearer } = await post("pair", body).catch((error) => {
        const isDead = kind === "handover" && error instanceof ApiError && error.status === 403;
        throw isDead ? new Error(DEAD_HANDOVER) : error;
      });
      token.value = bearer;
      if (!hasDeclinedGuide) beginGuide();
    }
    wasUnpaired.value = false;
    // At once, before anyone adds a page with no code in its address. The guide offers it again.
    if (isGuiding.value && needsHandover && isSecureContext) {
      isLeaving.current = await startHandover().then(
        () => true,
        () => false,
      );
    }
  });

  useEffect(() => {
    const [kind = "", secret] = invitation.split("=");
    if (secret !== undefined)
      void pair.run(kind, secret).then(() => isLeaving.current || replace());
  }, [invitation]);

  return (
    <main class="pairing">
      <img src="icon-192.png" alt="" width={72} height={72} />
      <h1>Pair with crook</h1>
      {isIos && isInstalled ? (
        <p>
          If crook is paired in your browser, choose <b>Add to Home Screen</b> in crook's own menu
          there, and type the code that it shows. Or run <code>crook pair</code> on your computer.
        </p>
      ) : (
        <p>
          On your computer, run <code>crook pair</code>. Scan the QR code with this phone's camera,
          or type the code here.
        </p>
      )}
      <form
        onSubmit={(event) => {
          event.preventDefault();
          void pair.run("pair", code);
        }}
      >
        <input
          aria-label="Pairing code"
          placeholder="8-character code"
          autocomplete="one-time-code"
          autocapitalize="none"
          spellcheck={false}
          value={code}
          onInput={(event) => setCode(event.currentTarget.value)}
        />
        <button type="submit" class="button primary" disabled={pair.busy || !code.trim()}>
          {pair.busy ? "Pairing…" : "Pair"}
        </button>
      </form>
      <Problem text={pair.error || (isUnpaired && !pair.busy ? UNPAIRED : "")} />
    </main>
  );
}
