// crook does a request once for each key, so one whose reply was lost is safe to send again.
import { Store } from "./page/store";

export const KEY_HEADER = "Idempotency-Key";

/** No reply of crook's arrived, so the request may or may not have been done. */
export class NoReply extends Error {
  constructor() {
    super("crook did not answer. Try again: it will not be done twice.");
  }
}

/** Whether crook gave this reply. A proxy's 502 looks like crook's, but does not echo the key. */
export function isFromCrook({ status, headers }: Response): boolean {
  return status < 500 || headers.has(KEY_HEADER);
}

export interface Unanswered {
  key: string;
  body: object;
}

/** crypto.randomUUID needs a secure context, and the page also runs on plain http. */
export function newKey(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** A review that did arrive has set its agent working, so the retry of it asks for `confirm`. */
const contentOf = (body: object) => JSON.stringify({ ...body, confirm: undefined });

/** Remembers the last request of each topic, until crook has replied to it. */
export class RequestKeys {
  constructor(private readonly unanswered = new Store<Record<string, Unanswered>>({})) {}

  /** Repeats the topic's unanswered request if the content is the same. `send` may throw NoReply. */
  async once<Reply>(
    topic: string,
    body: object,
    send: (request: Unanswered) => Promise<Reply>,
  ): Promise<Reply> {
    const last = this.unanswered.value[topic];
    const isRetry = last && contentOf(last.body) === contentOf(body);
    const request = isRetry ? last : { key: newKey(), body };
    this.unanswered.value = { ...this.unanswered.value, [topic]: request };
    let isAnswered = true;
    try {
      return await send(request);
    } catch (error) {
      isAnswered = !(error instanceof NoReply);
      throw error;
    } finally {
      if (isAnswered && this.unanswered.value[topic] === request) this.forget(topic);
    }
  }

  /** The topic's next request is a new one, even with the same content. */
  forget(topic: string) {
    const { [topic]: _, ...others } = this.unanswered.value;
    this.unanswered.value = others;
  }
}
