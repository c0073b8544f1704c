import type { ComponentChildren } from "preact";
import { useTapGuard } from "./tapGuard";

interface Props {
  says: string;
  /** The person's own words that it is about. */
  text?: string;
  isProblem?: boolean;
  /** Its buttons. */
  children?: ComponentChildren;
}

/** News of something that the person sent or typed. It stays until it is dealt with. */
export function Notice({ says, text, isProblem, children }: Props) {
  const guard = useTapGuard();
  return (
    <div class="notice" data-problem={isProblem || undefined}>
      <p role={isProblem ? "alert" : undefined}>{says}</p>
      {text && <blockquote>{text}</blockquote>}
      <fieldset class="notice-actions" disabled={!guard.isReady} {...guard.handlers}>
        {children}
      </fieldset>
    </div>
  );
}
