import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ChangedFile } from "../../wire";
import { FileComments, type Where } from "../comments";
import { Icon } from "../ui/Icon";
import { Visible } from "../ui/Visible";
import { Badge, Totals } from "./FileTree";
import { Hunks } from "./Hunks";
import { canOpen, isNew, isRegular } from "./kinds";
import { notesOn } from "./notes";
import { Path } from "./Path";
import { isImage, Picture } from "./Picture";
import { parseDiff } from "./parse";
import { setViewed } from "./viewed";
import { linkTo, splitPath } from "./views";

interface Place {
  where: Where;
  file: ChangedFile;
}

function Body({ where, file }: Place) {
  const parsed = useMemo(() => parseDiff(file), [file.diff, file.version]);
  const old = { ...where, path: where.oldPath ?? where.path, revision: where.oldRevision };
  const hasOldImage = !isNew(file) && old.revision && isImage(old.path) && isRegular(file.old_mode);
  const hasNewImage = canOpen(file) && isImage(file.path);
  const isDrawn = Boolean(hasOldImage || hasNewImage);
  const notes = notesOn(file, parsed, isDrawn);
  return (
    <div class="lines">
      <FileComments where={where} />
      {notes.length > 0 && (
        <p class="file-note">
          <Visible text={notes.join(" ")} />
        </p>
      )}
      {isDrawn && (
        <div class="pictures">
          {hasOldImage && <Picture where={old} label="Before" version={old.revision} />}
          {hasNewImage && <Picture where={where} label="After" version={file.version} />}
        </div>
      )}
      <Hunks where={where} blocks={parsed.blocks} />
      {file.truncated && <p class="file-note">This diff is too large to show in full.</p>}
    </div>
  );
}

interface Props extends Place {
  startsOpen: boolean;
  isViewed: boolean;
  /** It changes each time that this file is picked in the tree. */
  picked?: object;
}

export function FileDiff({ where, file, startsOpen, isViewed, picked }: Props) {
  const [open, setOpen] = useState(!isViewed && startsOpen);
  const section = useRef<HTMLElement>(null);
  const top = () => section.current?.getBoundingClientRect().top ?? 0;

  const wasViewed = useRef(isViewed);
  useLayoutEffect(() => {
    if (wasViewed.current !== isViewed) setOpen(!isViewed);
    wasViewed.current = isViewed;
  }, [isViewed]);

  useLayoutEffect(() => {
    if (!picked) return;
    setOpen(true);
    requestAnimationFrame(() => section.current?.scrollIntoView());
  }, [picked]);

  /** Folding a file from its middle would otherwise throw the reader past the files after it. */
  function keepHeadInSight() {
    if (top() < 0) section.current?.scrollIntoView();
  }

  const { folder, name } = splitPath(file.path);
  return (
    <section class="card file" ref={section} aria-label={file.path} data-place={file.path}>
      <header class="file-head">
        <button
          type="button"
          aria-expanded={open}
          onClick={() => {
            keepHeadInSight();
            setOpen(!open);
          }}
        >
          <Icon name="down" />
          <Badge file={file} />
          <span class="name">
            <b>
              <Visible text={name} />
            </b>
            <small>
              {file.conflict_kind && <span class="conflict-kind">{file.conflict_kind}</span>}
              <Totals {...file} />
              <Path text={folder} />
            </small>
          </span>
        </button>
        {canOpen(file) && (
          <a
            class="icon-button"
            aria-label="Open the whole file"
            href={linkTo(where.pane, { name: "file", path: file.path, revision: where.revision })}
          >
            <Icon name="file" />
          </a>
        )}
        <label class="viewed">
          <input
            type="checkbox"
            aria-label="Viewed"
            checked={isViewed}
            onChange={() => {
              keepHeadInSight();
              setViewed(where.root, file, !isViewed);
            }}
          />
          <Icon name="check" />
        </label>
      </header>
      {open && <Body where={where} file={file} />}
    </section>
  );
}
