import { useCallback, useEffect, useMemo, useState } from "preact/hooks";
import { useAction, useLoad } from "../page/ui/action";
import { headingOf } from "../review";
import type { Selection } from "../wire";
import { describe, sourceOf } from "./describe";
import { Comment, LiveEdits, Panel, type Remarks } from "./Editor";
import { Outline } from "./Outline";
import { boxOf, childOf, elementAt, parentOf, siblingOf } from "./paths";

type Step = (element: Element) => Element | null;

const STEPS: [key: string, face: string, label: string, step: Step][] = [
  ["ArrowUp", "↑", "Parent", parentOf],
  ["ArrowDown", "↓", "Child", childOf],
  ["ArrowLeft", "←", "Previous", (element) => siblingOf(element, "previous")],
  ["ArrowRight", "→", "Next", (element) => siblingOf(element, "next")],
];

export interface ToolProps {
  host: HTMLElement;
  onAdd(selection: Selection): Promise<void>;
  onClose(): void;
}

export function Picking({
  host,
  onAdd,
  onClose,
  replacing,
}: ToolProps & { replacing?: Selection }) {
  const [hovered, setHovered] = useState<Element | null>(null);
  const [picked, setPicked] = useState<Element | null>(null);
  const [remarks, setRemarks] = useState<Remarks>({
    comment: replacing?.comment ?? "",
    triage: replacing?.triage,
  });
  const facts = useMemo(() => picked && describe(picked), [picked]);
  const source = useMemo(async () => (picked ? sourceOf(picked) : undefined), [picked]);
  const known = useLoad(() => source, [source]).value;
  const current = picked ?? hovered;

  function pick(element: Element | null) {
    if (!element || element === host || element === picked) return;
    setPicked(element);
    setRemarks(({ comment, triage }) => ({ comment, triage }));
  }

  useEffect(() => {
    function onKey(event: KeyboardEvent) {
      if (host.dataset.typing && event.key !== "Escape") return;
      const step = STEPS.find(([key]) => key === event.key)?.[3];
      if (event.key === "Escape") onClose();
      else if (step) pick(current ? step(current) : document.body);
      else return;
      event.preventDefault();
    }
    addEventListener("keydown", onKey, true);
    return () => removeEventListener("keydown", onKey, true);
  });

  const add = useAction(async () => {
    if (facts && picked)
      await onAdd({ ...facts, ...remarks, box: boxOf(picked), source: await source });
  });
  const isBlank = !remarks.comment.trim() && !remarks.styleChanges?.length && !remarks.textChange;
  const atTop = useMemo(
    () => Boolean(facts && facts.box.y + facts.box.height / 2 > innerHeight / 2),
    [facts],
  );

  return (
    <>
      <button
        type="button"
        class="glass"
        aria-label="Pick an element"
        onPointerMove={(event) =>
          event.pointerType === "mouse" && setHovered(elementAt(event.clientX, event.clientY, host))
        }
        onClick={(event) =>
          pick(event.detail ? elementAt(event.clientX, event.clientY, host) : current)
        }
      />
      <Outline find={useCallback(() => current, [current])} />
      {picked && facts ? (
        <Panel title={headingOf({ ...facts, source: known })} atTop={atTop} onClose={onClose}>
          <div class="row">
            {STEPS.map(([key, face, label, step]) => (
              <button
                key={key}
                type="button"
                aria-label={label}
                disabled={!step(picked)}
                onClick={() => pick(step(picked))}
              >
                {face}
              </button>
            ))}
          </div>
          <Comment remarks={remarks} onChange={setRemarks} />
          <LiveEdits element={picked} remarks={remarks} onChange={setRemarks} />
          <button
            type="button"
            class="primary"
            disabled={isBlank || add.busy}
            onClick={() => add.run()}
          >
            Add
          </button>
        </Panel>
      ) : (
        <Panel title="Tap what you want to comment on" onClose={onClose}>
          {null}
        </Panel>
      )}
    </>
  );
}
