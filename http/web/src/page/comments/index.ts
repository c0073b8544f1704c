// What the diff screen needs in order to take comments. The daemon keeps them, by work tree.
export { openComment } from "./CommentSheet";
export { FileComments, LineComments } from "./Inline";
export type { Where } from "./places";
export { ResolveButton } from "./Resolve";
export { ReviewButton } from "./ReviewButton";
