// A copy in IndexedDB of each image that is held, so that it outlasts the page.
// A browser may refuse the storage. The image is then held only while the page is open.

const [DATABASE, IMAGES] = ["crook", "images"];
/** As long as crook keeps one that was uploaded. */
const KEPT_FOR = 7 * 24 * 3600_000;
/** crook takes no larger one, and a pasted file may be of any size. */
const MOST_BYTES = 10 * 1024 * 1024;

export interface HeldImage {
  id: string;
  file: Blob;
  terminal: string;
  /** Its path is for the terminal's keyboard, and not for a draft. */
  isForTerminal: boolean;
}

/** With bytes, because Safari stores no Blob in a private tab. */
type Stored = Omit<HeldImage, "file"> & { bytes: ArrayBuffer; type: string; at: number };

function resultOf<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

/** Opens the database each time, as Safari drops a connection while the page sleeps. */
async function withImages<T>(work: (images: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const opening = indexedDB.open(DATABASE);
  opening.onupgradeneeded = () => opening.result.createObjectStore(IMAGES, { keyPath: "id" });
  const database = await resultOf(opening);
  try {
    return await resultOf(work(database.transaction(IMAGES, "readwrite").objectStore(IMAGES)));
  } finally {
    database.close();
  }
}

let last: Promise<unknown> = Promise.resolve();

/** So that a removal cannot overtake its image's write. Gives nothing if the storage fails. */
function inTurn<T>(work: () => Promise<T>): Promise<T | undefined> {
  const done = last.then(work).catch(() => undefined);
  last = done;
  return done;
}

export function keepImage({ file, ...image }: HeldImage) {
  if (file.size > MOST_BYTES) return;
  void inTurn(async () => {
    const bytes = await file.arrayBuffer();
    const stored: Stored = { ...image, bytes, type: file.type, at: Date.now() };
    await withImages((images) => images.put(stored));
  });
}

export function forgetImage(id: string) {
  void inTurn(() => withImages((images) => images.delete(id)));
}

/** Those of every tab. It forgets the ones that are too old. */
export async function keptImages(): Promise<HeldImage[]> {
  const all = (await inTurn(() => withImages<Stored[]>((images) => images.getAll()))) ?? [];
  const isFresh = ({ at }: Stored) => Date.now() < at + KEPT_FOR;
  for (const stored of all) if (!isFresh(stored)) forgetImage(stored.id);
  return all
    .filter(isFresh)
    .map(({ bytes, type, at: _, ...image }) => ({ ...image, file: new Blob([bytes], { type }) }));
}
