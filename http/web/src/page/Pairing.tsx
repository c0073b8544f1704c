import { useEffect, useState } from "preact/hooks";
import { ApiError, post, token, tryToken, wasUnpaired } from "./api";
import { UNPAIRED } from "./failures";
import { replace } from "./route";
import { useStore } from "./store";
import { Problem, useAction } from "./ui/action";

const DEAD_LINK = "This link no longer works. Run “crook pair” on your computer for a new one.";

function deviceName(): string {
  const kinds = ["iPhone", "iPad", "Android", "Macintosh", "Windows", "Linux"];
  return `${kinds.find((kind) => navigator.userAgent.includes(kind)) ?? "Web"} browser`;
}

/** `invitation` is the fragment of the link that opened the page: pair=CODE, or token=BEARER. */
export function Pairing({ invitation }: { invitation: string }) {
  const [code, setCode] = useState("");
  const isUnpaired = useStore(wasUnpaired);
  const pair = useAction(async (kind: string, secret: string) => {
    if (kind === "token") {
      // Tried first, or any link could sign this device out.
      await tryToken(secret).catch((error) => {
        throw error instanceof ApiError && error.status === 401 ? new Error(DEAD_LINK) : error;
      });
      token.value = secret;
    } else {
      const body = { code: secret, device_name: deviceName() };
      token.value = (await post("pair", body)).bearer;
    }
    wasUnpaired.value = false;
  });

  useEffect(() => {
    const [kind = "", secret] = invitation.split("=");
    if (secret !== undefined) void pair.run(kind, secret).then(() => replace());
  }, [invitation]);

  return (
    <main class="pairing">
      <img src="icon-192.png" alt="" width={72} height={72} />
      <h1>Pair with crook</h1>
      <p>
        On your computer, run <code>crook pair</code>. Scan the QR code with this phone's camera, or
        type the code here.
      </p>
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
