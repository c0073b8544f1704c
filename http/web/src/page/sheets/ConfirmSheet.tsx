import { Problem, useAction } from "../ui/action";
import { closeSheet, Sheet } from "../ui/Sheet";
import { Recipient } from "./Recipient";

interface Props {
  action: string;
  consequence: string;
  /** The pane that it is done to, if any. */
  pane?: string;
  onConfirm(): Promise<unknown>;
}

export function ConfirmSheet({ action, consequence, pane, onConfirm }: Props) {
  const confirm = useAction(() => onConfirm().then(closeSheet));
  return (
    <Sheet title={`${action}?`}>
      {pane && <Recipient pane={pane} />}
      <p>{consequence}</p>
      <Problem text={confirm.error} />
      <button
        type="button"
        class="button danger"
        disabled={confirm.busy}
        onClick={() => confirm.run()}
      >
        {confirm.busy ? "Working…" : action}
      </button>
      <button type="button" class="button" onClick={closeSheet}>
        Cancel
      </button>
    </Sheet>
  );
}
