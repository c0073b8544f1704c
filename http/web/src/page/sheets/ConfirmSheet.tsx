import { Problem, useAction } from "../ui/action";
import { Sheet, useOwnSheet } from "../ui/Sheet";
import { Recipient } from "./Recipient";

interface Props {
  action: string;
  consequence: string;
  /** The pane that it is done to, if any. */
  pane?: string;
  /** `isOpen` says whether the person is still in this sheet. */
  onConfirm(isOpen: () => boolean): Promise<unknown>;
}

export function ConfirmSheet({ action, consequence, pane, onConfirm }: Props) {
  const own = useOwnSheet();
  const confirm = useAction(() => onConfirm(own.isOpen).then(own.close));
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
      <button type="button" class="button" onClick={own.close}>
        Cancel
      </button>
    </Sheet>
  );
}
