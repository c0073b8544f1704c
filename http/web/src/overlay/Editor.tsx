import type { ComponentChildren } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { styleOf } from "./describe";
import type { Remarks } from "./items";
import { ownTextsOf } from "./paths";

// The daemon refuses a review with longer ones.
const MAX_COMMENT = 20_000;
const MAX_EDIT = 4000;
const TRIAGE = { category: ["bug", "polish", "question"], priority: ["P1", "P2", "P3"] };
const EDITABLE = [
  "color",
  "background-color",
  "font-size",
  "font-weight",
  "padding",
  "margin",
  "border-radius",
  "gap",
];

interface Props {
  remarks: Remarks;
  onChange(remarks: Remarks): void;
}

export function Comment({ remarks, onChange, tagged = true }: Props & { tagged?: boolean }) {
  const groups = tagged ? (Object.keys(TRIAGE) as (keyof typeof TRIAGE)[]) : [];
  return (
    <>
      <textarea
        aria-label="Comment"
        placeholder="What should change?"
        rows={2}
        maxLength={MAX_COMMENT}
        value={remarks.comment}
        onInput={(event) => onChange({ ...remarks, comment: event.currentTarget.value })}
      />
      <div class="row tags">
        {groups.flatMap((group) =>
          TRIAGE[group].map((value) => {
            const isOn = remarks.triage?.[group] === value;
            const triage = { ...remarks.triage, [group]: isOn ? undefined : value };
            return (
              <button
                key={value}
                type="button"
                aria-pressed={isOn}
                onClick={() => onChange({ ...remarks, triage })}
              >
                {value}
              </button>
            );
          }),
        )}
      </div>
    </>
  );
}

function Field(props: { name: string; value: string; onValue(value: string): void }) {
  return (
    <label>
      {props.name}
      <input
        autocapitalize="none"
        maxLength={MAX_EDIT}
        value={props.value}
        onInput={(event) => props.onValue(event.currentTarget.value)}
      />
    </label>
  );
}

/** Edits show on the page at once. They are undone on leaving: the agent makes the real ones. */
export function LiveEdits({ element, remarks, onChange }: Props & { element: Element }) {
  const [open, setOpen] = useState(false);
  const { style } = element as HTMLElement;
  const before = useMemo(() => {
    const styles = new Map(EDITABLE.map((property) => [property, styleOf(element, property)]));
    const node = ownTextsOf(element).find((text) => (text.nodeValue?.length ?? 0) <= MAX_EDIT);
    return { styles, node, text: node?.nodeValue ?? "" };
  }, [element]);
  const { styleChanges = [], textChange } = remarks;

  useLayoutEffect(() => {
    if (!styleChanges.length && !textChange) return;
    const inline = style.cssText;
    for (const { property, to } of styleChanges) style.setProperty(property, to, "important");
    if (before.node && textChange) before.node.nodeValue = textChange.to;
    return () => {
      style.cssText = inline;
      if (before.node && textChange) before.node.nodeValue = before.text;
    };
  }, [before, remarks.styleChanges, textChange]);

  function setStyle(property: string, from: string, to: string) {
    const others = styleChanges.filter((edit) => edit.property !== property);
    onChange({
      ...remarks,
      styleChanges: to === from ? others : [...others, { property, from, to }],
    });
  }

  if (!open) {
    return (
      <button type="button" onClick={() => setOpen(true)}>
        Try edits
      </button>
    );
  }
  return (
    <div class="edits">
      {before.node && (
        <Field
          name="text"
          value={textChange?.to ?? before.text}
          onValue={(to) =>
            onChange({
              ...remarks,
              textChange: to === before.text ? undefined : { from: before.text, to },
            })
          }
        />
      )}
      {[...before.styles].map(([property, from]) => (
        <Field
          key={property}
          name={property}
          value={styleChanges.find((edit) => edit.property === property)?.to ?? from}
          onValue={(to) => setStyle(property, from, to)}
        />
      ))}
    </div>
  );
}

/** What is written is kept as it is typed, so `onDone` has only to close the tool. */
export function Finish(props: {
  label?: string;
  isBlank: boolean;
  onDiscard(): void;
  onDone(): unknown;
  children?: ComponentChildren;
}) {
  return (
    <div class="row">
      {props.children}
      <button type="button" onClick={props.onDiscard}>
        Discard
      </button>
      <button type="button" class="primary" disabled={props.isBlank} onClick={props.onDone}>
        {props.label ?? "Add"}
      </button>
    </div>
  );
}
