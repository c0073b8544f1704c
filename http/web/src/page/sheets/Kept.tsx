import { useState } from "preact/hooks";

interface Props {
  field: {
    text: string;
    isChanged: boolean;
    mayBeSent?: boolean;
    write(text: string): void;
    discard(): void;
  };
  /** It is being sent from this sheet. */
  busy: boolean;
}

/** Goes under a field whose text outlasts its sheet. It has the same height when it is empty. */
export function Kept({ field: { text, isChanged, mayBeSent, write, discard }, busy }: Props) {
  const [discarded, setDiscarded] = useState<string>();
  if (isChanged && discarded !== undefined) setDiscarded(undefined);

  function toggle() {
    if (discarded !== undefined) return write(discarded);
    discard();
    setDiscarded(text);
  }

  const note = mayBeSent && !busy ? "This may have been sent already." : "Kept if you close this.";
  return (
    <p class="kept">
      {(isChanged || discarded !== undefined) && (
        <>
          <span>{isChanged ? note : "Your text was discarded."}</span>
          <button type="button" disabled={busy} onClick={toggle}>
            {isChanged ? "Discard text" : "Undo"}
          </button>
        </>
      )}
    </p>
  );
}
