import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { sendPrompt } from "../prompts";
import { href } from "../route";
import { Problem, useAction } from "../ui/action";
import { toast, useOwnSheet } from "../ui/Sheet";
import { Kept } from "./Kept";
import { Recipient } from "./Recipient";
import { Settled } from "./Settled";
import { type Subject, useTyped } from "./typed";

/** A prompt that crook suggests, and the state that it is for. */
export interface Offer {
  prompt: string;
  root?: string;
  branch?: string;
  /** Tells one conflict from the next, if the prompt is about one. */
  conflict?: string;
}

interface Props {
  /** What it is about, apart from the work tree, branch and conflict that its offer names. */
  subject: Subject;
  /** The agent's, once there is one. */
  pane?: string;
  first: Offer;
  /** What would be suggested now, if anything. */
  now?: Offer;
  /** Why nothing can be sent now. */
  obstacle?: string;
  /** Looks once more just before sending, and may throw. */
  preflight?(): Promise<unknown>;
  /** Goes after the person's words, and `children` must show it. Null while it is being read. */
  attachment?: string | null;
  children?: ComponentChildren;
}

/** Why words that were written for one offer must not go in place of another. */
function mismatch(basis: Offer, now: Offer): string {
  if (now.root !== basis.root)
    return `This was written for ${basis.root}, but the agent now works in ${now.root}.`;
  const [then, present] = [basis, now].map(({ branch }) => branch || "a detached HEAD");
  if (then !== present)
    return `This was written for ${then}, but the work tree is now on ${present}.`;
  return now.conflict === basis.conflict ? "" : "That conflict is over, and this is another.";
}

/**
 * Nothing reaches an agent by a tap alone: the text is shown, editable, and confirmed here.
 * Only the person changes it. When the suggestion changes, they are offered the new one.
 */
export function PromptForm(props: Props) {
  const { subject, pane, first, now, obstacle, preflight, attachment = "", children } = props;
  const [basis, setBasis] = useState(first);
  const own = useOwnSheet();
  const field = useTyped([...subject, basis.root, basis.branch, basis.conflict], basis.prompt);
  const { text } = field;
  const [replaced, setReplaced] = useState<string[]>([]);
  const [doubt, setDoubt] = useState("");
  const [lastTried, setLastTried] = useState<Offer>();
  const outgrown = now ? mismatch(basis, now) : "";
  const refusal = obstacle || outgrown;
  const newer = !obstacle && now && (outgrown || now.prompt !== field.original) ? now : undefined;

  const send = useAction(async () => {
    if (!pane) return;
    setLastTried(basis);
    await preflight?.();
    const { root, branch, conflict } = basis;
    const whole = attachment ? `${text.trimEnd()}\n\n${attachment}` : text;
    const onlyIf = { root, branch, in_conflict: Boolean(conflict) };
    const known = await field.send(
      () => sendPrompt(pane, whole, onlyIf),
      (doubt) => !doubt,
    );
    if (known) return own.isOpen() ? setDoubt(known) : toast(known);
    own.close();
    toast("Sent to the agent");
  });

  /** Words for another branch or conflict stay kept for that one. */
  function take(offer: Offer) {
    if (text.trim() && field.isChanged) setReplaced([text, ...replaced]);
    if (!outgrown) field.discard();
    setBasis(offer);
  }

  return (
    <>
      {pane && <Recipient pane={pane} />}
      {children}
      <label>
        What the agent will be told
        <textarea
          rows={9}
          value={text}
          onInput={(event) => field.write(event.currentTarget.value)}
        />
      </label>
      <Kept field={field} busy={send.busy} />
      {replaced.map((earlier, at) => (
        <p key={at} class="line-comment">
          <small class="remarks">What you had written, which will not be sent</small>
          <span class="comment-text">{earlier}</span>
        </p>
      ))}
      <Problem text={refusal || (lastTried === basis ? send.error : "")} />
      {doubt && pane && (
        <>
          <p class="stale" role="alert">
            {doubt}
          </p>
          <a class="button primary" href={href("terminal", pane)}>
            Look in the terminal
          </a>
        </>
      )}
      {newer && !outgrown && <p class="stale">Things have changed since this was written.</p>}
      <Settled shown={JSON.stringify([basis, newer, attachment === null])}>
        {newer && (
          <button type="button" class="button" disabled={send.busy} onClick={() => take(newer)}>
            {newer.branch && newer.branch !== basis.branch
              ? `Use the prompt for ${newer.branch}`
              : "Use the new prompt"}
          </button>
        )}
        <button
          type="button"
          class={doubt ? "button" : "button primary"}
          disabled={
            !pane || !now || Boolean(refusal) || attachment === null || send.busy || !text.trim()
          }
          onClick={() => send.run()}
        >
          {send.busy ? "Sending…" : doubt ? "Send again" : "Send"}
        </button>
      </Settled>
    </>
  );
}
