import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { intercept, isPageInUse, isPageTakingText, swallow, typingField } from "./shield";

/** Calls the latest `onEscape`, and keeps the key from closing the page's dialog too. */
export function useEscape(onEscape: () => void) {
  const latest = useRef(onEscape);
  latest.current = onEscape;
  useLayoutEffect(
    () =>
      intercept((event) => {
        const { type, key, isComposing } = event as KeyboardEvent;
        if (type !== "keydown" || key !== "Escape" || isComposing) return;
        swallow(event);
        latest.current();
      }),
    [],
  );
}

interface Props {
  title: string;
  /** So that it does not cover what is being commented on. */
  atTop?: boolean;
  /** The page may be used beside it. Otherwise typing goes to its comment, wherever the focus is. */
  leavesTyping?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

export function Panel({ title, atTop = false, leavesTyping, onClose, children }: Props) {
  const panel = useRef<HTMLElement>(null);
  const [chosenTop, chooseTop] = useState<boolean>();
  const isAtTop = chosenTop ?? atTop;
  useEscape(onClose);

  useLayoutEffect(() => {
    if (leavesTyping) return;
    // After the effect in which the overlay notes where the focus was.
    queueMicrotask(() => {
      if (isPageTakingText()) panel.current?.querySelector("textarea")?.focus();
    });
    return intercept((event, isForOverlay) => {
      const comment = panel.current?.querySelector("textarea");
      if (event.type !== "keydown" || !comment || typingField() || isPageInUse()) return;
      const { key = "", ctrlKey, metaKey } = event as KeyboardEvent;
      const isPaste = (ctrlKey || metaKey) && key === "v";
      const isPress = key === " " || key === "Enter";
      const isText = isPress ? !isForOverlay : key.length === 1 && !ctrlKey && !metaKey;
      const isTabIn = key === "Tab" && !isForOverlay;
      if (!(isText || isPaste || isTabIn)) return;
      if (isTabIn) swallow(event);
      event.stopImmediatePropagation();
      comment.focus();
    });
  }, [leavesTyping]);

  return (
    <div class="screen">
      <section ref={panel} class={isAtTop ? "panel top" : "panel"} aria-label={title}>
        <header>
          <h2>{title}</h2>
          <button
            type="button"
            aria-label={isAtTop ? "To the bottom" : "To the top"}
            onClick={() => chooseTop(!isAtTop)}
          >
            ⇅
          </button>
          <button type="button" aria-label="Close" onClick={onClose}>
            ×
          </button>
        </header>
        {children}
      </section>
    </div>
  );
}
