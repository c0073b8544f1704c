import { useLayoutEffect, useState } from "preact/hooks";
import type { TaskPlan, TaskRepo } from "../../wire";
import { get, postOnce } from "../api";
import { link } from "../board";
import { Kept } from "../sheets/Kept";
import { KindChoice, NO_AGENTS, rememberKind, useKind } from "../sheets/KindChoice";
import { useStore } from "../store";
import { Problem, useAction, useLoad } from "../ui/action";
import { Sheet, useOwnSheet } from "../ui/Sheet";
import { Visible } from "../ui/Visible";
import { draft, editDraft, handOver } from "./draft";
import { usePlan } from "./usePlan";

const LAST_REPO = "crook.repo";

function RepoChoice({ repos, chosen }: { repos?: TaskRepo[]; chosen?: string }) {
  const isShared = (name: string) => repos?.filter((repo) => repo.name === name).length !== 1;
  return (
    <label>
      Repo
      <select value={chosen} onChange={(event) => editDraft({ repo: event.currentTarget.value })}>
        {repos?.map(({ path, name }) => (
          <option key={path} value={path}>
            {isShared(name) ? `${name} (${path})` : name}
          </option>
        ))}
      </select>
    </label>
  );
}

function PlanFacts({ plan }: { plan: TaskPlan }) {
  const commits = plan.unpushed === 1 ? "1 commit that is" : `${plan.unpushed} commits that are`;
  return (
    <dl class="task-plan">
      <dt>From</dt>
      <dd>
        <b>{plan.base}</b>
        {plan.unpushed > 0 && `, with ${commits} not pushed`}
      </dd>
      <dt>In</dt>
      <dd>
        {plan.folder}
        {plan.session !== "default" && `, in the session ${plan.session}`}
      </dd>
      {plan.copies_from && (
        <>
          <dt>Copies</dt>
          <dd>What .worktreeinclude names</dd>
        </>
      )}
      <dt>Set-up</dt>
      <dd>
        {plan.setup ? (
          <pre>
            <Visible text={plan.setup} isCode />
          </pre>
        ) : (
          "None in your settings"
        )}
      </dd>
    </dl>
  );
}

function UnusedSetups({ keys = [] }: { keys?: string[] }) {
  if (!keys.length) return null;
  return (
    <p class="task-warning">
      A key under <code>[setup]</code> must be a repo's main folder, so crook ignores{" "}
      {keys.join(", ")}.
    </p>
  );
}

export function NewTaskSheet() {
  const { id, prompt, branch, repo: wanted } = useStore(draft);
  const isOffline = useStore(link) === "stale";
  const offer = useLoad((signal) => get("tasks/repos", {}, signal), [isOffline]);
  const repos = offer.value?.repos;
  const offered = (path: string | null) => repos?.find((one) => one.path === path);
  const repo = (offered(wanted) ?? offered(localStorage.getItem(LAST_REPO)) ?? repos?.[0])?.path;
  const agent = useKind();
  const own = useOwnSheet();
  const [refusals, setRefusals] = useState(0);
  const round = `${refusals} ${isOffline}`;
  const { plan, error, isCurrent } = usePlan(repo, prompt, branch?.trim() ?? "", round);

  const start = useAction(async () => {
    const { kind } = agent;
    if (!repo || !kind || !plan) return;
    rememberKind(kind);
    localStorage.setItem(LAST_REPO, repo);
    const { branch, setup, session } = plan;
    try {
      const body = { id, repo, prompt, kind, branch, setup, session };
      const task = await postOnce("tasks/start", body, { topic: "task" });
      if (own.isOpen()) scrollTo(0, 0);
      handOver(task);
      own.close();
    } catch (error) {
      setRefusals((count) => count + 1); // The name may have been taken meanwhile.
      throw error;
    }
  });

  // The reply to Go may be lost. The draft gets a new id when its task turns up in the list.
  const [firstId] = useState(id);
  useLayoutEffect(() => void (id !== firstId && !prompt && own.close()), [id]);

  const field = {
    text: prompt,
    isChanged: Boolean(prompt),
    write: (text: string) => editDraft({ prompt: text }),
    discard: () => editDraft({ prompt: "", branch: null }),
  };

  if (repos?.length === 0) {
    return (
      <Sheet title="New task">
        <p>
          crook knows no repo yet. Open a pane in one, or name one under <code>[setup]</code> in
          crook's settings.
        </p>
        <UnusedSetups keys={offer.value?.unused_setups} />
      </Sheet>
    );
  }
  const isReady = plan && isCurrent && !plan.problem && agent.kind && prompt.trim();
  const noAgents = agent.kinds?.length === 0 ? NO_AGENTS : agent.error;
  return (
    <Sheet title="New task" sticky>
      <RepoChoice repos={repos} chosen={repo} />
      <label>
        Prompt
        <textarea
          rows={4}
          dir="auto"
          value={prompt}
          onInput={(event) => field.write(event.currentTarget.value)}
        />
      </label>
      <Kept field={field} busy={start.busy} />
      <KindChoice agent={agent} disabled={start.busy} />
      <label>
        Branch
        <input
          value={branch ?? (prompt.trim() ? (plan?.branch ?? "") : "")}
          placeholder={prompt.trim() ? plan?.branch : "Made from the prompt"}
          autocapitalize="none"
          autocorrect="off"
          spellcheck={false}
          onInput={(event) => editDraft({ branch: event.currentTarget.value })}
        />
      </label>
      {plan && <PlanFacts plan={plan} />}
      {plan && !plan.setup && <UnusedSetups keys={offer.value?.unused_setups} />}
      <Problem text={offer.error || error || noAgents || start.error || plan?.problem} />
      <button
        type="button"
        class="button primary"
        disabled={!isReady || start.busy}
        onClick={() => start.run()}
      >
        Go
      </button>
    </Sheet>
  );
}
