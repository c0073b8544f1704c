import { type ComponentChildren, createContext, type VNode } from "preact";
import { useContext, useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { navigations } from "../route";
import { Store, useStore } from "../store";
import { IconButton } from "./Icon";
import { useTrouble } from "./trouble";

const TOAST_TIME = 3000;
const TIME_PER_CHARACTER = 70;

export const sheet = new Store<VNode | null>(null);
const toastText = new Store("");
navigations.subscribe(closeSheet);

/** One time that a sheet was opened. */
interface Opening {
  number: number;
  title?: string;
}

const OwnOpening = createContext<Opening | undefined>(undefined);
let latest: Opening = { number: 0 };

export function openSheet(content: VNode) {
  latest = { number: latest.number + 1 };
  sheet.value = content;
}

/** Closes whichever sheet is open, so it is for a tap. After a wait, see `useOwnSheet`. */
export function closeSheet() {
  sheet.value = null;
}

/** The sheet that a component is in. By the time that its work ends, another may be open. */
export function useOwnSheet() {
  const opening = useContext(OwnOpening);
  const isOpen = () => sheet.value !== null && opening === latest;
  return {
    /** Undefined outside any sheet. */
    opening,
    isOpen,
    /** Does nothing if it has gone already. */
    close: () => void (isOpen() && closeSheet()),
  };
}

/**
 * Gives a function that says whether the person is still at this component: in its sheet, or on
 * its screen with no sheet over it. Work that ends with a move must not take them from elsewhere.
 */
export function useIsStillHere(): () => boolean {
  const own = useOwnSheet();
  const movesBefore = useRef(navigations.value).current;
  return own.opening ? own.isOpen : () => navigations.value === movesBefore && !sheet.value;
}

export function toast(text: string) {
  toastText.value = text;
}

/** A popover, because nothing else is drawn above an open sheet. */
function Toast({ text }: { text: string }) {
  const box = useRef<HTMLParagraphElement>(null);
  useLayoutEffect(() => box.current?.showPopover(), []);
  return (
    <p ref={box} class="toast" popover="manual">
      {text}
    </p>
  );
}

export function SheetHost() {
  const [text, content] = [useStore(toastText), useStore(sheet)];
  useEffect(() => {
    const time = Math.max(TOAST_TIME, text.length * TIME_PER_CHARACTER);
    const timer = setTimeout(() => text && toast(""), time);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <>
      {/* The key keeps one sheet's state from the next of the same kind. */}
      <OwnOpening.Provider key={latest.number} value={latest}>
        {content}
      </OwnOpening.Provider>
      <div role="status">{text && <Toast key={text} text={text} />}</div>
    </>
  );
}

interface Props {
  title: string;
  /** It holds typing, so a stray tap outside must not close it. */
  sticky?: boolean;
  children: ComponentChildren;
}

export function Sheet({ title, sticky, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const { opening, close } = useOwnSheet();
  if (opening) opening.title = title;
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.focus();
    return () => element?.close(); // That gives the focus back to what opened it.
  }, []);
  return (
    <dialog
      ref={dialog}
      class="sheet"
      tabIndex={-1}
      aria-label={title}
      onClose={close}
      onPointerDown={(event) => event.target === dialog.current && !sticky && close()}
    >
      <div class="sheet-head">
        <h2>{title}</h2>
        <IconButton name="close" label="Close" onClick={close} />
        <p class="sheet-trouble" aria-live="polite">
          {useTrouble()?.headline}
        </p>
      </div>
      <div class="sheet-body">{children}</div>
    </dialog>
  );
}
