import type { ComponentChildren } from "preact";
import { StaleBanner } from "./Connection";
import { Icon } from "./Icon";

interface Props {
  title: string;
  subtitle?: ComponentChildren;
  back?: string;
  /** Why this screen may be out of date although crook can be reached. */
  warning?: string;
  children?: ComponentChildren;
}

/** The top of every screen. It is also where the page admits that it is out of date. */
export function Bar({ title, subtitle, back, warning, children }: Props) {
  return (
    <header class="bar">
      <div class="bar-row">
        {back && (
          <a class="icon-button" href={back} aria-label="Back">
            <Icon name="back" />
          </a>
        )}
        <div class="bar-title">
          <h1>{title}</h1>
          {subtitle && <p>{subtitle}</p>}
        </div>
        {children}
      </div>
      <StaleBanner warning={warning} />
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
