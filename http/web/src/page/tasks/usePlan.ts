import { useEffect, useRef, useState } from "preact/hooks";
import type { TaskPlan } from "../../wire";
import { ApiError, post } from "../api";
import { silenceWords } from "../failures";
import { isOffline } from "../reach";

const TYPING_PAUSE = 250;
const NAMING_PART = 400; // The characters of a prompt that a branch's name is made from.

const isRefusal = (error: unknown): error is ApiError =>
  error instanceof ApiError && !!error.status;

interface Answer {
  asked: string;
  repo: string;
  plan?: TaskPlan;
  error?: string;
}

/**
 * What Go would do, asked again as the person types and when `round` changes.
 * The repo's last plan stays meanwhile, and `isCurrent` says whether it is for what is typed now.
 */
export function usePlan(repo: string | undefined, prompt: string, branch: string, round: unknown) {
  const opening = Array.from(prompt.trim()).slice(0, NAMING_PART).join("");
  const body = { prompt: branch ? "" : opening, branch };
  const asked = JSON.stringify([repo, body]);
  const [answer, setAnswer] = useState<Answer>();
  const lastRepo = useRef("");

  useEffect(() => {
    if (!repo) return;
    let isWanted = true;
    async function ask(repo: string) {
      const outcome = await post("tasks/plan", { repo, ...body }).then(
        (plan) => ({ plan }),
        (error) => ({
          error: isRefusal(error) ? error.message : silenceWords(isOffline(), false),
        }),
      );
      if (isWanted) setAnswer({ asked, repo, ...outcome });
    }
    const timer = setTimeout(() => ask(repo), repo === lastRepo.current ? TYPING_PAUSE : 0);
    lastRepo.current = repo;
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [asked, round]);

  const own = answer?.repo === repo ? answer : undefined;
  return { plan: own?.plan, error: own?.error, isCurrent: answer?.asked === asked };
}
