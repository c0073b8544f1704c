// Each work tree's unsent comments, kept current while something on the screen needs them.
import { useLayoutEffect, useReducer } from "preact/hooks";
import type { LineComment, TreeComments } from "../../wire";
import { get } from "../api";
import { follow, retried } from "../follow";
import { forgetTyped } from "../sheets/typed";
import { Store, useStore } from "../store";
import { messageOf } from "../ui/action";
import { sheet } from "../ui/Sheet";

interface Known extends TreeComments {
  /** The last read failed, so the rest may be out of date. */
  error?: string;
}

const NOTHING: Known = { comments: [], strays: [] };

/** By root. */
const trees = new Store<Record<string, Known>>({});
const followed = new Map<string, { users: number; reload(): void; stop(): void }>();

export function commentsOf(root: string): Known {
  return trees.value[root] ?? NOTHING;
}

/** Text whose saving got no reply turns out to have been saved. An open sheet still needs it. */
function forgetSaved() {
  if (sheet.value) return;
  const saved = Object.values(trees.value).flatMap(({ comments }) => comments);
  forgetTyped(({ id, subject, text }) =>
    saved.some(
      (one) => (one.id === id || one.id === subject[1]) && one.text.trim() === text.trim(),
    ),
  );
}
trees.subscribe(forgetSaved);
sheet.subscribe(forgetSaved);

function startFollowing(root: string) {
  const leaving = new AbortController();
  // A poll and a reload can be under way together, and the older must not win.
  let [asked, answered] = [0, 0];

  function publish(known: Known) {
    if (!leaving.signal.aborted) trees.value = { ...trees.value, [root]: known };
  }

  async function read(signal: AbortSignal) {
    const turn = ++asked;
    try {
      const answer = await get("comments", { root }, signal);
      if (turn < answered) return;
      answered = turn;
      publish(answer);
    } catch (error) {
      if (!signal.aborted) publish({ ...commentsOf(root), error: messageOf(error) });
      throw error;
    }
  }

  const { signal } = leaving;
  const reload = retried(() => read(signal), signal);
  const stopListening = follow({
    path: "comments/stream",
    query: { root },
    onFrame: (frame) => frame.type === "changed" && reload(),
    poll: read,
    isShortPoll: true,
  });
  function stop() {
    leaving.abort();
    stopListening();
    const { [root]: _, ...others } = trees.value;
    trees.value = others;
  }
  return { users: 0, reload, stop };
}

/** Read again now, without waiting to be told of one's own change. */
export function reloadComments(root: string) {
  followed.get(root)?.reload();
}

/** A work tree's comments. An empty root has none. */
export function useComments(root: string): Known {
  // Not after the paint: when one sheet replaces another, the tree must never be without a user.
  useLayoutEffect(() => {
    if (!root) return;
    const following = followed.get(root) ?? startFollowing(root);
    followed.set(root, following);
    following.users++;
    return () =>
      queueMicrotask(() => {
        if (--following.users) return;
        followed.delete(root);
        following.stop();
      });
  }, [root]);
  return useStore(trees)[root] ?? NOTHING;
}

/** Some of the comments that are loaded. It redraws only for those, as every line of a diff asks. */
export function useSomeComments(root: string, isWanted: (comment: LineComment) => boolean) {
  const [, redraw] = useReducer<number, void>((count) => count + 1, 0);
  const select = () => commentsOf(root).comments.filter(isWanted);
  const found = select();
  useLayoutEffect(() => {
    const check = () => JSON.stringify(select()) !== JSON.stringify(found) && redraw();
    check();
    return trees.subscribe(check);
  });
  return found;
}
