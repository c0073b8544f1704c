import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ChangedFile } from "../../wire";
import { get } from "../api";
import { FileComments, type Where } from "../comments";
import { counted } from "../home/describe";
import { Problem, useAction } from "../ui/action";
import { Icon } from "../ui/Icon";
import { Badge, Totals } from "./FileTree";
import { Lines } from "./Lines";
import { type Gap, type Line, parseDiff } from "./parse";

const STEP = 40;

interface Place {
  where: Where;
  file: ChangedFile;
}

function Hidden({ where, file, gap }: Place & { gap: Gap }) {
  const [shown, setShown] = useState<Line[]>([]);
  const [total, setTotal] = useState(gap.count);
  const left = total === undefined ? undefined : total - shown.length;

  const expand = useAction(async () => {
    const start = gap.start + shown.length;
    const query = { pane: where.pane, path: file.path, start, count: Math.min(left ?? STEP, STEP) };
    const answer = await get("diff/expand", query);
    const lines = answer.lines.map(
      (text, at): Line => ({ sign: " ", number: start + at, pieces: [{ text }] }),
    );
    setShown([...shown, ...lines]);
    setTotal(Math.min(gap.count ?? Infinity, answer.total - gap.start + 1));
  });

  const amount =
    left === undefined ? "more" : left > STEP ? `${STEP} of ${left} lines` : counted(left, "line");
  return (
    <>
      <Lines lines={shown} where={where} />
      {(left ?? 1) > 0 && (
        <button type="button" class="gap" onClick={() => expand.run()}>
          Show {amount}
        </button>
      )}
      <Problem text={expand.error} />
    </>
  );
}

function Body({ where, file }: Place) {
  const hasContext = ["modified", "renamed"].includes(file.status) && !file.truncated;
  const { blocks, remarks } = useMemo(
    () => parseDiff(file.diff, hasContext),
    [file.diff, hasContext],
  );
  const notes = [
    file.old_path && `Renamed from ${file.old_path}`,
    ...remarks,
    file.truncated && "This diff is too large to show in full.",
  ].filter(Boolean);
  if (!notes.length && !blocks.flat().length) notes.push("No lines to show.");
  return (
    <div class="lines">
      <FileComments where={where} />
      {blocks.map((block, at) =>
        Array.isArray(block) ? (
          <Lines key={at} lines={block} where={where} />
        ) : (
          <Hidden key={`${block.start} ${block.count}`} where={where} file={file} gap={block} />
        ),
      )}
      {notes.length > 0 && <p class="footnote">{notes.join(" · ")}</p>}
    </div>
  );
}

/** `picked` changes each time that this file is picked in the tree. */
export function FileDiff(props: Place & { startsOpen: boolean; picked?: object }) {
  const { file, picked } = props;
  const [open, setOpen] = useState(props.startsOpen);
  const section = useRef<HTMLElement>(null);
  useLayoutEffect(() => {
    if (!picked) return;
    setOpen(true);
    requestAnimationFrame(() => section.current?.scrollIntoView());
  }, [picked]);
  return (
    <section class="card file" ref={section} aria-label={file.path}>
      <button type="button" class="file-head" aria-expanded={open} onClick={() => setOpen(!open)}>
        <Icon name="down" />
        <Badge file={file} />
        <span class="name">{file.path}</span>
        <Totals files={[file]} />
      </button>
      {open && <Body where={props.where} file={file} />}
    </section>
  );
}
