// Where an element is written, from what frameworks leave on it in development.
// This must run among the page's own scripts.
import type { Selection, SourceLocation, Usage } from "../wire";
import { type Component, codeOf, currentOf, type Fiber, latestStackOf } from "./fibers";
import { LIBRARY, located, Modules } from "./modules";
import { parentOf } from "./paths";

export type Origin = Pick<Selection, "source" | "usedAt">;

interface VueInstance {
  type: Component;
  parent?: VueInstance;
  vnode: VueNode;
}

interface VueNode {
  /** Whose template it is in. For a slot's content, that is not the component around it. */
  ctx?: VueInstance;
}

const MAX_OWNERS = 30;
const MAX_USAGES = 3;

function fromAttributes(element: Element): SourceLocation | undefined {
  const marked = element.closest("[data-inspector-relative-path], [data-v-inspector]");
  const attribute = (name: string) => marked?.getAttribute(`data-${name}`) ?? "";
  const written =
    attribute("v-inspector") ||
    `${attribute("inspector-relative-path")}:${attribute("inspector-line")}:${attribute("inspector-column") || 0}`;
  const [, file, line, column] = written.match(/^(.+):(\d+):(\d+)$/) ?? [];
  return file ? located(file, Number(line), Number(column)) : undefined;
}

function property<T>(element: Element, prefix: string): T | undefined {
  const key = Object.getOwnPropertyNames(element).find((name) => name.startsWith(prefix));
  return key ? Reflect.get(element, key) : undefined;
}

function nameOf(component?: Component | string): string | undefined {
  if (typeof component === "string") return;
  const name = component?.displayName || component?.__name || component?.name;
  const inner = component?.render ?? component?.type;
  return name || component?.__file?.match(/([^/]+)\.vue$/)?.[1] || (inner && nameOf(inner));
}

function placeOf(fiber: Fiber, modules: Modules): Promise<SourceLocation | undefined> {
  const known = fiber._debugSource ?? fiber.memoizedProps?.__source;
  if (known) return modules.corrected(known);
  const latest = latestStackOf(fiber);
  if (latest) return modules.callerIn(latest.stack);
  return modules.callerIn((fiber._debugStack ?? fiber.debugStack)?.stack, {
    tag: typeof fiber.type === "string" ? fiber.type : undefined,
    ownerCode: codeOf(fiber._debugOwner),
  });
}

/** The project's places that made an element: its own, then where each component is used. */
async function reactTrail(own: Fiber, modules: Modules): Promise<Usage[]> {
  const trail: Usage[] = [];
  let fiber: Fiber | undefined = own;
  for (let step = 0; fiber && step < MAX_OWNERS && trail.length <= MAX_USAGES; step++) {
    fiber = currentOf(fiber);
    const source = await placeOf(fiber, modules);
    // A memo() and the component in it are two fibers, made at one place.
    if (source && JSON.stringify(source) !== JSON.stringify(trail.at(-1)?.source))
      trail.push({ source, component: nameOf(fiber.type) ?? fiber.name });
    fiber = fiber._debugOwner ?? fiber.owner; // Not the parent, which may only have been handed it.
  }
  return trail;
}

function vueTrail(own: VueInstance): Usage[] {
  const trail: Usage[] = [];
  let writer: VueInstance | undefined = own;
  let component: string | undefined;
  for (let step = 0; writer && step < MAX_OWNERS && trail.length <= MAX_USAGES; step++) {
    const file = writer.type.__file;
    if (file && !LIBRARY.test(file)) trail.push({ source: located(file, 0), component });
    component = nameOf(writer.type);
    writer = writer.vnode.ctx ?? writer.parent;
  }
  return trail;
}

/** Of the nearest element that a framework made. What is inside that may be raw HTML. */
async function trailOf(element: Element | null, modules: Modules): Promise<Usage[]> {
  if (!element) return [];
  const fiber =
    property<Fiber>(element, "__reactFiber$") ??
    property<Fiber>(element, "__reactInternalInstance$");
  if (fiber) return reactTrail(fiber, modules);
  const writer =
    property<VueNode>(element, "__vnode")?.ctx ??
    property<VueInstance>(element, "__vueParentComponent");
  return writer ? vueTrail(writer) : trailOf(parentOf(element), modules);
}

export function originsOf(elements: (Element | null)[]): Promise<Origin[]> {
  const modules = new Modules();
  async function originOf(element: Element): Promise<Origin> {
    const [own, ...usedAt] = await trailOf(element, modules);
    return {
      source: fromAttributes(element) ?? own?.source,
      usedAt: usedAt.length ? usedAt : undefined,
    };
  }
  return Promise.all(
    elements.map((element) => (element ? originOf(element).catch(() => ({})) : {})),
  );
}
