// Images on their way to a pane. Each is held until its path is taken or the person removes it.
import { newKey } from "../../requestKeys";
import { ApiError, post } from "../api";
import { link } from "../board";
import { Store } from "../store";
import { messageOf } from "../ui/action";
import { toast } from "../ui/Sheet";
import { paneWith } from "./terminals";

const TIMEOUT = 120_000;
const MOST_HELD = 10;
const CUT_OFF = "The image did not upload. Check the connection.";
const PANE_CLOSED = "The pane that this image was for has closed.";

export interface Upload {
  id: string;
  file: Blob;
  terminal: string;
  /** Its path is for the terminal's keyboard, and not for a draft. */
  isForTerminal: boolean;
  /** Is offered the path, quoted for a shell and with a space after it. False is "not now". */
  take(path: string, id: string): boolean;
  state: "uploading" | "cut off" | "refused" | "uploaded";
  problem?: string;
  path?: string;
}

export const uploads = new Store<Upload[]>([]);

const find = (id: string) => uploads.value.find((upload) => upload.id === id);

function update(id: string, change: Partial<Upload>) {
  uploads.value = uploads.value.map((one) => (one.id === id ? { ...one, ...change } : one));
}

export function removeUpload(id: string) {
  uploads.value = uploads.value.filter((upload) => upload.id !== id);
}

const quoted = (path: string) =>
  /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;

/** Uploads an image that is held. With `terminal`, it goes to that pane from now on. */
export async function tryUpload(id: string, terminal = find(id)?.terminal) {
  const [upload, pane] = [find(id), paneWith(terminal)];
  if (!upload) return;
  if (!pane) return update(id, { state: "cut off", problem: PANE_CLOSED });
  update(id, { terminal, state: "uploading", problem: "" });
  try {
    const options = { query: { pane: pane.pane_id }, timeout: TIMEOUT };
    const path = `${quoted((await post("image", upload.file, options)).path)} `;
    if (find(id)?.take(path, id)) removeUpload(id);
    else update(id, { state: "uploaded", path });
  } catch (error) {
    const isRefused = error instanceof ApiError && error.status > 0;
    if (isRefused) update(id, { state: "refused", problem: messageOf(error) });
    else update(id, { state: "cut off", problem: CUT_OFF });
  }
}

/** Gives the upload's id, or nothing if too many are held. */
export function startUpload(what: Omit<Upload, "id" | "state">): string | undefined {
  // The images of a terminal that has closed are shown nowhere.
  uploads.value = uploads.value.filter((one) => !one.isForTerminal || paneWith(one.terminal));
  if (uploads.value.length >= MOST_HELD) {
    toast(`${MOST_HELD} images are waiting already. Remove one, or let them finish.`);
    return undefined;
  }
  const id = newKey();
  uploads.value = [...uploads.value, { ...what, id, state: "uploading" }];
  void tryUpload(id);
  return id;
}

link.subscribe(() => {
  if (link.value !== "live" && link.value !== "polling") return;
  for (const { id, state } of uploads.value) if (state === "cut off") void tryUpload(id);
});
