import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useTapGuard } from "../ui/tapGuard";

function Guarded({ children }: { children: ComponentChildren }) {
  const guard = useTapGuard();
  return (
    <fieldset class="items" disabled={!guard.isReady} {...guard.handlers}>
      {children}
    </fieldset>
  );
}

/** Buttons that take no tap for a moment after `shown` changes, since the finger came before it. */
export function Settled({ shown, children }: { shown: string; children: ComponentChildren }) {
  const seen = useRef({ first: shown, hasChanged: false }).current;
  seen.hasChanged ||= shown !== seen.first;
  return seen.hasChanged ? <Guarded key={shown}>{children}</Guarded> : children;
}
