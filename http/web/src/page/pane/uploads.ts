// Images on their way to a pane. Each is held until its path is taken or the person removes it.
import { newKey } from "../../requestKeys";
import { ApiError, post } from "../api";
import { isCurrent, link, snapshot } from "../board";
import { type Box, changeDraft, finishImage, shelf } from "../chat/drafts";
import { outage } from "../reach";
import { Store } from "../store";
import { messageOf } from "../ui/action";
import { toast } from "../ui/Sheet";
import { forgetImage, type HeldImage, keepImage, keptImages } from "./heldImages";
import { paneWith } from "./terminals";

const TIMEOUT = 120_000;
const MOST_HELD = 10;
/** One on a connection that may have died, and one on a new connection. */
const MOST_TRIES_AT_ONCE = 2;
const CUT_OFF = "The image did not upload. Check the connection.";
const PANE_CLOSED = "The pane that this image was for has closed.";

export interface Upload extends HeldImage {
  /** Is offered the path, quoted for a shell and with a space after it. False is "not now". */
  type?(path: string): boolean;
  state: "uploading" | "cut off" | "refused" | "uploaded";
  /** How many of its requests are under way. */
  tries: number;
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
  forgetImage(id);
}

const quoted = (path: string) =>
  /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;

function onUploaded(id: string, path: string) {
  const upload = find(id);
  if (upload?.state !== "uploading") return; // It was removed, or another try was quicker.
  if (!upload.isForTerminal) finishImage(id, path);
  else if (!upload.type?.(path)) return update(id, { state: "uploaded", path });
  removeUpload(id);
}

function onFailed(id: string, error: unknown) {
  const upload = find(id);
  if (upload?.state !== "uploading") return;
  const tries = upload.tries - 1;
  if (tries) update(id, { tries });
  else if (error instanceof ApiError && error.status)
    update(id, { tries, state: "refused", problem: messageOf(error) });
  else update(id, { tries, state: "cut off", problem: CUT_OFF });
}

/** Uploads an image that is held. With `terminal`, it goes to that pane from now on. */
export function tryUpload(id: string, terminal = find(id)?.terminal) {
  const [upload, pane] = [find(id), paneWith(terminal)];
  if (!upload || upload.tries >= MOST_TRIES_AT_ONCE) return;
  if (!pane) return update(id, { state: "cut off", problem: PANE_CLOSED });
  update(id, { terminal, state: "uploading", tries: upload.tries + 1, problem: "" });
  post("image", upload.file, { query: { pane: pane.pane_id }, timeout: TIMEOUT }).then(
    ({ path }) => onUploaded(id, `${quoted(path)} `),
    (error) => onFailed(id, error),
  );
}

function hold(image: HeldImage, type?: Upload["type"]) {
  uploads.value = [...uploads.value, { ...image, type, state: "uploading", tries: 0 }];
  tryUpload(image.id);
}

/** Gives the upload's id, or nothing if too many are held. `type` makes it a terminal's. */
function start(file: Blob, terminal: string, type?: Upload["type"]): string | undefined {
  for (const upload of uploads.value) if (!isWanted(upload)) removeUpload(upload.id);
  if (uploads.value.length >= MOST_HELD) {
    toast(`${MOST_HELD} images are waiting already. Remove one, or let them finish.`);
    return undefined;
  }
  const image = { id: newKey(), file, terminal, isForTerminal: Boolean(type) };
  keepImage(image);
  hold(image, type);
  return image.id;
}

export function attachToDraft(box: Box, file: Blob) {
  const id = start(file, box.pane.terminal_id);
  if (id) changeDraft(box, ({ images = [] }) => ({ images: [...images, id] }));
}

export function attachToTerminal(terminal: string, file: Blob, type: (path: string) => boolean) {
  start(file, terminal, type);
}

/** Whether it is shown anywhere: under a terminal that is open, or in a draft. */
function isWanted({ id, terminal, isForTerminal }: HeldImage): boolean {
  if (isForTerminal) return Boolean(paneWith(terminal));
  return Object.values(shelf.records.value).some(({ images }) => images?.includes(id));
}

/** Takes up the images that an earlier page or another tab left. No path of theirs is typed unasked. */
export async function resumeUploads() {
  for (const image of await keptImages()) {
    if (find(image.id)) continue;
    if (isWanted(image)) hold(image);
    else if (!image.isForTerminal) forgetImage(image.id); // A pane may only be out of reach.
  }
}

function resumeOncePanesAreKnown() {
  if (!snapshot.value?.panes.length) return;
  stopWaiting();
  void resumeUploads();
}

// This module is loaded with a pane's screen, which may be before or after the panes arrive.
const stopWaiting = snapshot.subscribe(resumeOncePanesAreKnown);
resumeOncePanesAreKnown();

link.subscribe(() => {
  if (!isCurrent(link.value)) return;
  for (const { id, state } of uploads.value) if (state === "cut off") tryUpload(id);
});

// The first try is left to run, as it may be its own bytes that made a slow link look dead.
outage.subscribe(() => {
  if (outage.value) return;
  for (const { id, state } of uploads.value) if (state === "uploading") tryUpload(id);
});
