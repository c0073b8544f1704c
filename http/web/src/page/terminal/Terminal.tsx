import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { hasChat } from "../home/describe";
import { Dock } from "../pane/Dock";
import { useStore } from "../store";
import type { Pane } from "../types";
import { Keys } from "./Keys";
import { TerminalSession } from "./session";
import type { TerminalView } from "./view";

function BackToPrompt({ view }: { view: TerminalView }) {
  const isBehind = useStore(view.isBehind);
  if (!useStore(view.isAway)) return null;
  return (
    <button
      type="button"
      class="terminal-return"
      onMouseDown={(event) => event.preventDefault() /* Keeps the phone's keyboard open. */}
      onClick={() => view.toPrompt()}
    >
      {isBehind ? "Show new output" : "Back to the prompt"}
    </button>
  );
}

/** A pane's live terminal, with its row of keys. */
export function Terminal({ pane }: { pane: Pane }) {
  const frame = useRef<HTMLElement>(null);
  const [session, setSession] = useState<TerminalSession>();
  useLayoutEffect(() => {
    const opened = new TerminalSession(pane.pane_id, frame.current as HTMLElement);
    setSession(opened);
    return () => opened.close();
  }, [pane.pane_id]);
  const [hasDialog, hasConversation] = [pane.agent_status === "blocked", hasChat(pane)];
  useEffect(
    () => session?.view.setAgent({ hasDialog, hasConversation }),
    [session, hasDialog, hasConversation],
  );
  return (
    <>
      <section class="terminal-frame" aria-label="Terminal" ref={frame}>
        {session && <BackToPrompt view={session.view} />}
      </section>
      <Dock pane={pane} place="terminal" />
      {session && <Keys session={session} pane={pane.pane_id} />}
    </>
  );
}
