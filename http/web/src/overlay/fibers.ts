// React's own record of the page, as its development builds keep it.
import type { DebugSource } from "./modules";

export interface Fiber {
  type?: Component | string;
  name?: string; // Of a server component, which has no fiber.
  owner?: Fiber;
  debugStack?: Error;
  return?: Fiber;
  child?: Fiber;
  sibling?: Fiber;
  alternate?: Fiber;
  stateNode?: { current?: Fiber };
  memoizedProps?: { __source?: DebugSource };
  _debugOwner?: Fiber;
  _debugSource?: DebugSource;
  _debugStack?: Error;
}

export interface Component {
  displayName?: string;
  name?: string;
  render?: Component; // Of a forwardRef().
  type?: Component; // Of a memo().
  __name?: string;
  __file?: string;
}

interface ReactElement {
  type?: unknown;
  props?: { children?: unknown };
  _debugStack?: Error;
}

/** React draws with two copies of a fiber in turn, and an element may point at the older. */
export function currentOf(fiber: Fiber): Fiber {
  if (!fiber.return) return fiber.stateNode?.current ?? fiber;
  let child = currentOf(fiber.return).child;
  while (child && child !== fiber && child !== fiber.alternate) child = child.sibling;
  return child ?? fiber;
}

function elementWith(props: unknown, among: unknown): ReactElement | undefined {
  if (Array.isArray(among)) return among.map((one) => elementWith(props, one)).find(Boolean);
  const element = among as ReactElement | null | undefined;
  if (element?.props === props) return element ?? undefined;
  return typeof element?.type === "symbol"
    ? elementWith(props, element.props?.children)
    : undefined;
}

/**
 * The stack of the call that last made a fiber's element, if its parent still holds that element.
 *
 * A fiber's own stack is that of its first element. It outlives a hot reload, and a change from one
 * branch of a condition to another with the same tag.
 */
export function latestStackOf(fiber: Fiber): Error | undefined {
  const { return: parent, memoizedProps: props } = fiber;
  if (!parent?.memoizedProps || !props) return;
  if (parent.memoizedProps === props) return latestStackOf(parent); // Inside a memo().
  return elementWith(props, Object.values(parent.memoizedProps))?._debugStack;
}

/** The code that a fiber's component runs now. */
export function codeOf(fiber?: Fiber): string | undefined {
  const component = typeof fiber?.type === "string" ? undefined : fiber?.type;
  const render = component?.render ?? component;
  return typeof render === "function" ? String(render) : undefined;
}
