import { useRef } from "preact/hooks";

const HOLD = 450;

/** Props for an element. iOS fires no contextmenu event, so there is a timer as well. */
export function useLongPress(onLongPress: (() => void) | undefined) {
  const press = useRef({ timer: 0, fired: false }).current;
  if (!onLongPress) return {};
  const cancel = () => clearTimeout(press.timer);
  const fire = () => {
    cancel();
    press.fired = true;
    onLongPress();
  };
  return {
    onPointerDown() {
      press.fired = false;
      press.timer = setTimeout(fire, HOLD);
    },
    onPointerUp: cancel,
    onPointerLeave: cancel,
    onPointerCancel: cancel,
    onContextMenu(event: Event) {
      event.preventDefault();
      fire();
    },
    onClickCapture(event: Event) {
      if (!press.fired) return;
      press.fired = false;
      event.preventDefault();
      event.stopImmediatePropagation();
    },
  };
}
