import type { ComponentChildren } from "preact";
import { link } from "../board";
import { useStore } from "../store";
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
  const isStale = useStore(link) === "stale";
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
      {(isStale || warning) && (
        <p class="stale" role="alert">
          {isStale ? "Cannot reach crook, so this may be out of date. Reconnecting…" : warning}
        </p>
      )}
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
