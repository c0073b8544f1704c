// Removing a merged work tree: all that would go, and then the one button that removes it.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { CleanedUp, CleanupPlan, CleanupPreview, PlannedPane } from "../../wire";
import { ApiError, getHeld, postOnce } from "../api";
import { replace } from "../route";
import { Problem, useAction, useLoad } from "../ui/action";
import { Sheet, toast, useOwnSheet } from "../ui/Sheet";
import { useTapGuard } from "../ui/tapGuard";

/** The daemon gives git ten minutes to delete the folder. */
const REMOVE_TIMEOUT = 12 * 60_000;
const SHORT_COMMIT = 10;

const counted = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function Part({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <section class="cleanup-part" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </section>
  );
}

function PaneList({ panes }: { panes: PlannedPane[] }) {
  return (
    <ul>
      {panes.map(({ pane, running }) => (
        <li key={pane}>
          <span>{running.length ? <code>{running.join(", ")}</code> : "Idle shell"}</span>
        </li>
      ))}
    </ul>
  );
}

function Ignored({ plan: { ignored, unlisted_files } }: { plan: CleanupPlan }) {
  if (!ignored.length) return <p class="muted">It has no ignored files.</p>;
  return (
    <>
      <p class="muted">These are not in git, and cannot be brought back:</p>
      <ul>
        {ignored.map(({ path, kind, files }) => (
          <li key={`${kind} ${path}`} data-kind={kind}>
            <code>{path}</code>
            {/[/]$|^\*\*/.test(path) && <small>{counted(files, "file")}</small>}
          </li>
        ))}
        {unlisted_files > 0 && <li>And {counted(unlisted_files, "more file")}</li>}
      </ul>
    </>
  );
}

function Branch({ plan }: { plan: CleanupPlan }) {
  const commit = plan.commit.slice(0, SHORT_COMMIT);
  const word = /^[\w./-]+$/.test(plan.branch) ? plan.branch : "NAME"; // It may be pasted in a shell.
  return (
    <Part title={plan.keeps_branch ? "Keeps the branch" : "Deletes the local branch"}>
      <p>
        <code>{plan.branch}</code> at <code>{commit}</code>, “{plan.subject}”
      </p>
      <p class="muted">
        {plan.keeps_branch ? (
          "Another work tree is using it."
        ) : (
          <>
            To bring it back: <code class="cleanup-command">{`git branch ${word} ${commit}`}</code>
          </>
        )}
      </p>
    </Part>
  );
}

function Plan({ preview: { plan, unsent_comments, design_drafts } }: { preview: CleanupPreview }) {
  const unsent = [
    unsent_comments && counted(unsent_comments, "unsent comment"),
    design_drafts && counted(design_drafts, "design draft"),
  ].filter(Boolean);
  return (
    <>
      <p>
        Its work was merged into <b>{plan.merged_into}</b>
        {plan.pull && ` in #${plan.pull}`}.
      </p>
      {plan.closing.length > 0 && (
        <Part title={`Closes ${counted(plan.closing.length, "pane")}`}>
          <PaneList panes={plan.closing} />
        </Part>
      )}
      <Part title="Deletes the folder">
        <p>
          <code>{plan.root}</code>
        </p>
        {plan.lifts_lock && <p class="muted">Claude Code's lock on it is lifted first.</p>}
        <Ignored plan={plan} />
      </Part>
      <Branch plan={plan} />
      {plan.staying.length > 0 && (
        <Part title="Leaves open, as they are elsewhere">
          <PaneList panes={plan.staying} />
        </Part>
      )}
      {plan.other_programs.length > 0 && (
        <p class="cleanup-warning">
          Also running in this folder, and not stopped: {plan.other_programs.join(", ")}.
        </p>
      )}
      {unsent.length > 0 && (
        <p class="cleanup-warning">
          This work tree has {unsent.join(" and ")}. You can still read or discard that in Reviews,
          but no agent here will get it.
        </p>
      )}
    </>
  );
}

/** It appears once the plan has loaded, maybe under a finger that was meant for something else. */
function Confirm({ label, busy, onClick }: { label: string; busy: boolean; onClick(): void }) {
  const guard = useTapGuard();
  return (
    <button
      type="button"
      class="button danger"
      disabled={busy || !guard.isReady}
      onClick={onClick}
      {...guard.handlers}
    >
      {busy ? "Cleaning up…" : label}
    </button>
  );
}

function outcome({ branch, commit, branch_kept }: CleanedUp): string {
  return branch_kept
    ? `Removed the folder, but kept ${branch}: ${branch_kept}`
    : `Cleaned up ${branch}, which was at ${commit.slice(0, SHORT_COMMIT)}`;
}

export function CleanUpSheet({ root }: { root: string }) {
  const [looks, setLooks] = useState(0);
  const lookAgain = () => setLooks((count) => count + 1);
  const { value, error } = useLoad(
    async (signal) => ({ looks, preview: await getHeld("cleanup/plan", { root }, signal) }),
    [root, looks],
  );
  const preview = value?.looks === looks ? value.preview : undefined;
  const own = useOwnSheet();
  const cleanUp = useAction(async (seen: string) => {
    try {
      const options = { topic: root, timeout: REMOVE_TIMEOUT };
      toast(outcome(await postOnce("cleanup", { root, seen }, options)));
      if (own.isOpen()) replace();
    } catch (failure) {
      // With no reply, the plan stays, so that the next tap repeats the very same request.
      if (failure instanceof ApiError) lookAgain();
      throw failure;
    }
  });
  return (
    <Sheet title="Clean up this work tree?" sticky={cleanUp.busy || cleanUp.isInDoubt}>
      {preview ? <Plan preview={preview} /> : !error && <p class="muted">Checking…</p>}
      <Problem text={cleanUp.error} />
      {error !== cleanUp.error && <Problem text={error} />}
      {preview && (
        <Confirm
          key={looks}
          label={cleanUp.isInDoubt ? "Try again" : "Clean up"}
          busy={cleanUp.busy}
          onClick={() => cleanUp.run(preview.plan.seen)}
        />
      )}
      {error && (
        <button type="button" class="button" onClick={lookAgain}>
          Check again
        </button>
      )}
      <button type="button" class="button" onClick={own.close}>
        {cleanUp.busy || cleanUp.error || error ? "Close" : "Cancel"}
      </button>
    </Sheet>
  );
}
