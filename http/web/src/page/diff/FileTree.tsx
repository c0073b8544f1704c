import type { ChangedFile } from "../../wire";
import { Icon } from "../ui/Icon";
import { Visible } from "../ui/Visible";
import { Path } from "./Path";
import { splitPath } from "./views";

const LETTERS = { untracked: "U", renamed: "R", added: "A", deleted: "D", modified: "M" };
const MOST_SHOWN_OPEN = 25;

interface Counts {
  additions: number;
  deletions: number;
}

/** Nothing for a change without lines, such as a rename or an image. */
export function Totals({ additions, deletions }: Counts) {
  return additions || deletions ? (
    <span class="totals" role="img" aria-label={`${additions} lines added, ${deletions} deleted`}>
      <span class="added">+{additions}</span> <span class="deleted">−{deletions}</span>
    </span>
  ) : null;
}

function sumOf(files: ChangedFile[]): Counts {
  return {
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
  };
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
  isViewed(file: ChangedFile): boolean;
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

/** The files in the order that the tree lists them: a folder's folders, and then its files. */
export function inTreeOrder(files: ChangedFile[]): ChangedFile[] {
  const keyed = files.map((file) => {
    const { folder, name } = splitPath(file.path);
    const folders = folder ? folder.split("/").map((each) => `0${each}`) : [];
    return { file, key: [...folders, `1${name}`].join("\0") };
  });
  return keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map((it) => it.file);
}

export function FileTree({ files, prefix = "", isViewed, onPick }: Props) {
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
                <span class="name">
                  <Path text={name} />
                </span>
                <Totals {...sumOf(inside)} />
              </summary>
              <FileTree files={inside} prefix={prefix + name} isViewed={isViewed} onPick={onPick} />
            </details>
          </li>
        );
      })}
      {groups.get("")?.map((file) => (
        <li key={file.status + file.path}>
          <button type="button" onClick={() => onPick(file.path)}>
            <Badge file={file} />
            <span class="name">
              <Visible text={file.path.slice(prefix.length)} />
            </span>
            {file.conflict_kind && <span class="conflict-kind">{file.conflict_kind}</span>}
            <Totals {...file} />
            {isViewed(file) && <Icon name="check" />}
          </button>
        </li>
      ))}
    </ul>
  );
}
