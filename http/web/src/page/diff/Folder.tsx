import type { Diff } from "../../wire";
import { get } from "../api";
import { Empty } from "../ui/Bar";
import { Icon } from "../ui/Icon";
import { Visible } from "../ui/Visible";
import { allFiles } from "./Changes";
import { Badge } from "./FileTree";
import { Pending } from "./Pending";
import { useRead } from "./reads";
import { linkTo } from "./views";

interface Props {
  pane: string;
  diff: Diff;
  folder: string;
}

/** A link to each folder on the way to this one, from the root. */
export function Crumbs({ pane, diff, folder }: Props) {
  const names = folder ? folder.split("/") : [];
  return (
    <nav class="crumbs" aria-label="Folders">
      {[diff.git.name, ...names].map((name, depth) => (
        <a
          key={depth}
          href={linkTo(pane, { name: "files", folder: names.slice(0, depth).join("/") })}
        >
          <Visible text={name} />
        </a>
      ))}
    </nav>
  );
}

function Entries({ pane, diff, folder }: Props) {
  const { root } = diff.git;
  const read = useRead((signal) => get("diff/files", { pane, root, folder }, signal), [diff]);
  if (!read.value) return <Pending read={read} what="this folder" />;
  const { entries, omitted } = read.value;
  if (!entries.length) return <Empty title="No files here" />;
  const changed = new Map(allFiles(diff.files).map((file) => [file.path, file]));
  return (
    <>
      <ul class="card tree listing" aria-label="Files">
        {entries.map(({ name, kind }) => {
          const path = folder ? `${folder}/${name}` : name;
          const change = changed.get(path);
          const to =
            kind === "folder"
              ? linkTo(pane, { name: "files", folder: path })
              : linkTo(pane, { name: "file", path });
          return (
            <li key={name} data-place={name}>
              <a href={to}>
                <Icon name={kind} />
                <span class="name">
                  <Visible text={name} />
                </span>
                {change && <Badge file={change} />}
              </a>
            </li>
          );
        })}
      </ul>
      {omitted && <p class="footnote">{omitted} more not listed.</p>}
    </>
  );
}

/** One folder of the work tree. */
export function Folder(props: Props) {
  return (
    <>
      {props.folder && <Crumbs {...props} />}
      <Entries {...props} />
    </>
  );
}
