import type { ComponentChildren } from "preact";
import type { LineComment } from "../../wire";
import { post } from "../api";
import { Problem, useAction } from "../ui/action";
import { Quote } from "./Quote";

interface Props {
  comment: LineComment;
  /** The label of the button that deletes it. */
  removal: string;
  /** One more thing that can be done to it. */
  action?: { label: string; run(): unknown };
  isLocked?: boolean;
  onChange(): void;
  children?: ComponentChildren;
}

/** A comment in a list. */
export function CommentCard({ comment, removal, action, isLocked, onChange, children }: Props) {
  const act = useAction(async (work: () => unknown) => {
    await work();
    onChange();
  });
  const remove = () => post("comments/delete", { id: comment.id, version: comment.version });
  return (
    <li class="card comment-card">
      <Quote comment={comment} />
      {children}
      <Problem text={act.error} />
      <fieldset class="comment-actions" disabled={isLocked || act.busy}>
        {action && (
          <button type="button" onClick={() => act.run(action.run)}>
            {action.label}
          </button>
        )}
        <button type="button" class="destructive" onClick={() => act.run(remove)}>
          {removal}
        </button>
      </fieldset>
    </li>
  );
}
