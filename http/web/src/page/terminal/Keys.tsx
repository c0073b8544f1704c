import { useEffect, useRef } from "preact/hooks";
import { ImageButton } from "../pane/ImageButton";
import { useStore } from "../store";
import type { TerminalSession } from "./session";

const REPEAT_AFTER = 400;
const REPEAT_EVERY = 60;
const ARROWS = [
  ["←", "Left", "D"],
  ["↓", "Down", "B"],
  ["↑", "Up", "A"],
  ["→", "Right", "C"],
];

interface KeyProps {
  face: string;
  label?: string;
  pressed?: boolean;
  repeats?: boolean;
  onPress(): void;
}

/** One on-screen key. With `repeats`, holding it presses it again and again. */
function Key({ face, label, pressed, repeats, onPress }: KeyProps) {
  const held = useRef({ timer: 0, repeated: false }).current;
  const release = () => clearTimeout(held.timer);
  useEffect(() => release, []);

  function repeat() {
    held.repeated = true;
    held.timer = setTimeout(repeat, REPEAT_EVERY);
    onPress();
  }

  return (
    <button
      type="button"
      aria-label={label}
      aria-pressed={pressed}
      onMouseDown={(event) => event.preventDefault() /* Keeps the phone's keyboard open. */}
      onPointerDown={() => {
        held.repeated = false;
        if (repeats) held.timer = setTimeout(repeat, REPEAT_AFTER);
      }}
      onPointerUp={release}
      onPointerLeave={release}
      onPointerCancel={release}
      onContextMenu={(event) => event.preventDefault()}
      onClick={() => held.repeated || onPress()}
    >
      {face}
    </button>
  );
}

/** The row of keys that a phone's keyboard lacks. */
export function Keys({ session, pane }: { session: TerminalSession; pane: string }) {
  const control = useStore(session.control);
  const fitted = useStore(session.fit.isOn);
  const wrapped = useStore(session.wrapped);
  const connected = useStore(session.connected);
  const refusal = useStore(session.refusal);
  return (
    <>
      {refusal && (
        <p class="stale" role="alert">
          {refusal}
        </p>
      )}
      <div class="keys">
        <Key face="Esc" onPress={() => session.type("\x1b")} />
        <Key face="Tab" onPress={() => session.type("\t")} />
        <Key
          face="Ctrl"
          pressed={control}
          onPress={() => {
            session.control.value = !control;
          }}
        />
        <Key
          face="Wrap"
          label="Wrap long lines"
          pressed={wrapped}
          onPress={() => session.toggleWrap()}
        />
        <Key
          face="Fit"
          label="Fit the pane to this screen"
          pressed={fitted}
          onPress={() => session.toggleFit()}
        />
        <ImageButton pane={pane} onPath={(path) => session.paste(path)} />
        {ARROWS.map(([face = "", label, code]) => (
          <Key
            key={face}
            face={face}
            label={label}
            repeats
            onPress={() => session.type(`\x1b[${code}`)}
          />
        ))}
        <Key face="Space" repeats onPress={() => session.type(" ")} />
        <Key face="Enter" onPress={() => session.type("\r")} />
        {!connected && <p role="status">Reconnecting. Keys are not sent meanwhile.</p>}
      </div>
    </>
  );
}
