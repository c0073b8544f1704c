import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon } from "../ui/Icon";
import { restartGuards } from "../ui/tapGuard";

const SLACK = 12;

/** Scrolls what does not fit, and says so: a phone shows no scroll bar. */
export function Scroller({ children }: { children: ComponentChildren }) {
  const scroller = useRef<HTMLDivElement>(null);
  const [hasAbove, setHasAbove] = useState(false);
  const [hasBelow, setHasBelow] = useState(false);

  function measure() {
    const { scrollTop = 0, scrollHeight = 0, clientHeight = 0 } = scroller.current ?? {};
    setHasAbove(scrollTop > SLACK);
    setHasBelow(scrollHeight - clientHeight - scrollTop > SLACK);
  }

  useLayoutEffect(() => {
    const frame = scroller.current as HTMLElement;
    const growth = new ResizeObserver(measure);
    for (const element of [frame, ...frame.children]) growth.observe(element);
    measure();
    return () => growth.disconnect();
  }, []);

  function toEnd() {
    scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    restartGuards();
  }

  return (
    <div class="scroller" data-above={hasAbove || undefined} data-below={hasBelow || undefined}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: Safari scrolls by keys only what has focus. */}
      <div class="scrolled" tabIndex={0} ref={scroller} onScroll={measure}>
        <div>{children}</div>
      </div>
      {hasBelow && (
        <button type="button" class="more-below" onClick={toEnd}>
          <span>
            More below
            <Icon name="down" />
          </span>
        </button>
      )}
    </div>
  );
}
