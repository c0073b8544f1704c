import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { navigations } from "../route";
import { Store, useStore } from "../store";
import { IconButton } from "./Icon";

const TOAST_TIME = 3000;
const TIME_PER_CHARACTER = 70;

export const sheet = new Store<VNode | null>(null);
const toastText = new Store("");
navigations.subscribe(closeSheet);

export function openSheet(content: VNode) {
  sheet.value = content;
}

export function closeSheet() {
  sheet.value = null;
}

export function toast(text: string) {
  toastText.value = text;
}

export function SheetHost() {
  const text = useStore(toastText);
  useEffect(() => {
    const time = Math.max(TOAST_TIME, text.length * TIME_PER_CHARACTER);
    const timer = setTimeout(() => text && toast(""), time);
    return () => clearTimeout(timer);
  }, [text]);
  return (
    <>
      {useStore(sheet)}
      <div role="status">{text && <p class="toast">{text}</p>}</div>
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
  useLayoutEffect(() => {
    dialog.current?.showModal();
    dialog.current?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      class="sheet"
      tabIndex={-1}
      aria-label={title}
      onClose={closeSheet}
      onPointerDown={(event) => event.target === dialog.current && !sticky && closeSheet()}
    >
      <header>
        <h2>{title}</h2>
        <IconButton name="close" label="Close" onClick={closeSheet} />
      </header>
      <div class="sheet-body">{children}</div>
    </dialog>
  );
}
