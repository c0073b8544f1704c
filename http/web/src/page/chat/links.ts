// Turns the mentions that are in sight into links, as crook confirms them.
// A localhost link gets its relayed address before the tap, as a phone blocks a tab that opens after a wait.
import { createContext } from "preact";
import type { ServerLink } from "../../wire";
import { post } from "../api";
import { IS_AT_DESK } from "../desk";
import { linkTo } from "../diff/views";
import { coalesced } from "../follow";
import { href } from "../route";
import { messageOf } from "../ui/action";
import { toast } from "../ui/Sheet";
import type { Mention } from "./mentions";

/** A server can start or stop at any time, and a relay that nobody asks for closes. */
const LOOK_EVERY = 5000;
const PATHS_AT_ONCE = 100;
const MOST_PORTS = 8;
const MOST_REMEMBERED = 5000;

/** Each `<a>` that may become a link. It has no `href` until then. */
export type Mentions = Map<HTMLAnchorElement, Mention>;

const portOf = (url: URL) => Number(url.port) || (url.protocol === "https:" ? 443 : 80);

/** The mentioned path, query and fragment, at the relay and with its grant. */
function throughRelay(mentioned: URL, relay: string): string {
  const { origin, search: grant } = new URL(relay);
  const query = mentioned.search ? `${mentioned.search}&${grant.slice(1)}` : grant;
  return origin + mentioned.pathname + query + mentioned.hash;
}

function leadOut(link: HTMLAnchorElement, address: string) {
  Object.assign(link, { href: address, target: "_blank", rel: "noreferrer", onclick: null });
}

export class Links {
  private texts = new Map<Element, Mentions>();
  private inSight = new Set<Element>();
  private files = new Map<string, string | undefined>();
  /** The paths whose answers still hold. */
  private checked = new Set<string>();
  private relays = new Map<number, string | undefined>();
  private sight = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) this.inSight.add(target);
      else this.inSight.delete(target);
    }
    this.lookAtFiles();
    if (this.portsInSight().some((port) => !this.relays.has(port))) this.lookAtServers();
  });

  constructor(private pane: string) {}

  /** Keeps the links current. Returns the function that stops it. */
  start(): () => void {
    const look = () => {
      if (document.hidden) return;
      this.lookAtFiles();
      this.lookAtServers();
    };
    const timer = setInterval(look, LOOK_EVERY);
    document.addEventListener("visibilitychange", look);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", look);
    };
  }

  /** Files may have come or gone. */
  invalidateFiles() {
    this.checked.clear();
  }

  /** Returns the function that takes the text away again. */
  add(text: Element, mentions: Mentions): () => void {
    this.texts.set(text, mentions);
    this.sight.observe(text);
    this.draw(mentions);
    return () => {
      this.texts.delete(text);
      this.inSight.delete(text);
      this.sight.unobserve(text);
    };
  }

  private mentionsInSight(): Mention[] {
    return [...this.inSight].flatMap((text) => [...(this.texts.get(text)?.values() ?? [])]);
  }

  private portsInSight(): number[] {
    const ports = this.mentionsInSight().flatMap((it) => ("url" in it ? portOf(it.url) : []));
    return IS_AT_DESK ? [] : [...new Set(ports)].slice(0, MOST_PORTS);
  }

  private lookAtFiles = coalesced(async () => {
    if (this.files.size > MOST_REMEMBERED)
      for (const all of [this.files, this.checked]) all.clear();
    const mentioned = this.mentionsInSight().flatMap((it) => ("path" in it ? it.path : []));
    const unchecked = [...new Set(mentioned)].filter((path) => !this.checked.has(path));
    while (unchecked.length) {
      const paths = unchecked.splice(0, PATHS_AT_ONCE);
      const reply = await post("agent-transcript/files", { pane: this.pane, paths });
      const found = new Map(Object.entries(reply.files));
      for (const path of paths) {
        this.files.set(path, found.get(path));
        this.checked.add(path);
      }
      this.drawAll();
    }
  });

  private lookAtServers = coalesced(async () => {
    await Promise.all(this.portsInSight().map((port) => this.findServer(port)));
  });

  private async findServer(port: number): Promise<ServerLink> {
    const found = await post("agent-transcript/server", { pane: this.pane, port });
    this.relays.set(port, found.url);
    this.drawAll();
    return found;
  }

  /** For a tap on a link with no relay yet. This tab goes there, as it is too late for a new one. */
  private async follow(url: URL) {
    try {
      const found = await this.findServer(portOf(url));
      if (found.url) location.assign(throughRelay(url, found.url));
      else toast(found.reason ?? "");
    } catch (error) {
      toast(messageOf(error));
    }
  }

  private drawAll() {
    for (const mentions of this.texts.values()) this.draw(mentions);
  }

  private draw(mentions: Mentions) {
    for (const [link, mention] of mentions) {
      if ("url" in mention) this.drawServer(link, mention.url);
      else if ("path" in mention) this.drawFile(link, this.files.get(mention.path), mention.line);
      else leadOut(link, mention.elsewhere);
    }
  }

  private drawFile(link: HTMLAnchorElement, path: string | undefined, line?: number) {
    if (path) link.href = linkTo(this.pane, { name: "file", path, mention: { line } });
    else link.removeAttribute("href");
  }

  private drawServer(link: HTMLAnchorElement, url: URL) {
    if (IS_AT_DESK)
      return leadOut(link, url.href.replace(/\/\/(0\.0\.0\.0|\[::\])/, "//localhost"));
    const relay = this.relays.get(portOf(url));
    if (relay) return leadOut(link, throughRelay(url, relay));
    link.href = href("pane", this.pane); // Its own address would lead to the phone itself.
    link.onclick = (event) => {
      event.preventDefault();
      void this.follow(url);
    };
  }
}

export const LinksContext = createContext<Links | null>(null);
