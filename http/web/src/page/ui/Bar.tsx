import type { ComponentChildren } from "preact";
import { needCount } from "../board";
import { needWords } from "../home/describe";
import { showNeeds } from "../home/view";
import { href, stepBack } from "../route";
import { useStore } from "../store";
import { StaleBanner } from "./Connection";
import { Icon } from "./Icon";

interface Props {
  title: string;
  subtitle?: ComponentChildren;
  back?: string;
  /** Why this screen may be out of date although crook can be reached. */
  warning?: string;
  /** A second row. */
  below?: ComponentChildren;
  children?: ComponentChildren;
}

/** How many things need the person, and the way to them. */
function NeedsLink() {
  const count = useStore(needCount);
  if (!count) return null;
  return (
    <a class="needs-link" href={href()} aria-label={needWords(count)} onClick={showNeeds}>
      <b class="needs">{count}</b>
    </a>
  );
}

/** The top of every screen. It is also where the page admits that it is out of date. */
export function Bar({ title, subtitle, back, warning, below, children }: Props) {
  return (
    <header class="bar">
      <div class="bar-row">
        {back && (
          <a
            class="icon-button back"
            href={back}
            aria-label="Back"
            onClick={(event) => stepBack(event, back)}
          >
            <Icon name="back" />
          </a>
        )}
        {back && <NeedsLink />}
        <div class="bar-title">
          <h1>{title}</h1>
          {subtitle && <p>{subtitle}</p>}
          <StaleBanner warning={warning} />
        </div>
        {children}
      </div>
      {below}
    </header>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}
