// Keeps a tap that was meant for something else from answering a question, or from discarding text.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { sheet } from "./Sheet";

/** Longer than a double tap, and than the time it takes to stop a finger that is on its way. */
export const GUARD_TIME = 700;

const guards = new Set<() => void>();

/** Call it when buttons may have moved. One card's change can slide another under a finger. */
export function restartGuards() {
  for (const restart of guards) restart();
}

document.addEventListener("visibilitychange", restartGuards);
sheet.subscribe(restartGuards);

/**
 * For buttons that appear unasked. `isReady` turns true GUARD_TIME after they were painted, and `handlers`
 * swallow the click of a press that began before then, however long it was held.
 */
export function useTapGuard() {
  const [round, setRound] = useState(0);
  const [readyRound, setReadyRound] = useState(-1);
  // Handlers read this, because state lags by a render.
  const now = useRef({ isReady: false, pressedWhenReady: false }).current;

  useLayoutEffect(() => {
    let frame = 0;
    let timer = 0;
    let rounds = 0;

    function stop() {
      cancelAnimationFrame(frame);
      clearTimeout(timer);
      now.isReady = now.pressedWhenReady = false;
    }

    function becomeReady() {
      now.isReady = true;
      setReadyRound(rounds);
    }

    function restart() {
      stop();
      setRound(++rounds);
      if (document.hidden) return;
      // The second frame begins once the first is painted, which takes a while for a long diff.
      frame = requestAnimationFrame(() => {
        frame = requestAnimationFrame(() => {
          timer = setTimeout(becomeReady, GUARD_TIME);
        });
      });
    }

    guards.add(restart);
    restartGuards();
    return () => {
      stop();
      guards.delete(restart);
      restartGuards();
    };
  }, []);

  const handlers = {
    onPointerDownCapture() {
      now.pressedWhenReady = now.isReady;
    },
    onClickCapture(event: MouseEvent) {
      const hasPress = event.detail > 0; // A keyboard's or a screen reader's click has none.
      if (hasPress ? now.pressedWhenReady : now.isReady) return;
      event.preventDefault();
      event.stopPropagation();
    },
  };
  return { isReady: readyRound === round, round, handlers };
}
