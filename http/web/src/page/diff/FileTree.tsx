import type { ChangedFile } from "../../wire";
import { Icon } from "../ui/Icon";

const LETTERS = { untracked: "U", renamed: "R", added: "A", deleted: "D", modified: "M" };
const MOST_SHOWN_OPEN = 25;

export function Totals({ files }: { files: ChangedFile[] }) {
  const added = files.reduce((sum, file) => sum + file.additions, 0);
  const deleted = files.reduce((sum, file) => sum + file.deletions, 0);
  return (
    <span class="totals" role="img" aria-label={`${added} lines added, ${deleted} deleted`}>
      <span class="added">+{added}</span> <span class="deleted">−{deleted}</span>
    </span>
  );
}

export function Badge({ file }: { file: ChangedFile }) {
  const status = file.conflict ? "conflict" : file.status;
  return (
    <span class="badge" data-status={status} role="img" aria-label={status}>
      {file.conflict ? "!" : LETTERS[file.status]}
    </span>
  );
}

interface Props {
  files: ChangedFile[];
  /** The folder that they are all in, with its slash. */
  prefix?: string;
  onPick(path: string): void;
}

function nextFolder(file: ChangedFile, prefix: string): string {
  return file.path.slice(prefix.length).match(/^[^/]+\/(?=.)/s)?.[0] ?? "";
}

/** A folder with only one folder in it shares its row: src/app/. */
function folderRun(files: ChangedFile[], prefix: string): string {
  const [only, ...others] = new Set(files.map((file) => nextFolder(file, prefix)));
  return only && !others.length ? only + folderRun(files, prefix + only) : "";
}

export function FileTree({ files, prefix = "", onPick }: Props) {
  const groups = new Map<string, ChangedFile[]>();
  for (const file of files) {
    const folder = nextFolder(file, prefix);
    groups.set(folder, [...(groups.get(folder) ?? []), file]);
  }
  const folders = [...groups].filter(([folder]) => folder).map(([, inside]) => inside);
  return (
    <ul class="tree">
      {folders.map((inside) => {
        const name = folderRun(inside, prefix);
        return (
          <li key={name}>
            <details open={inside.length <= MOST_SHOWN_OPEN}>
              <summary>
                <Icon name="down" />
                <span class="name">{name}</span>
                <Totals files={inside} />
              </summary>
              <FileTree files={inside} prefix={prefix + name} onPick={onPick} />
            </details>
          </li>
        );
      })}
      {groups.get("")?.map((file) => (
        <li key={file.status + file.path}>
          <button type="button" onClick={() => onPick(file.path)}>
            <Badge file={file} />
            <span class="name">{file.path.slice(prefix.length)}</span>
            <Totals files={[file]} />
          </button>
        </li>
      ))}
    </ul>
  );
}
