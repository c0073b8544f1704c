"""Starting tasks through the API, and waiting for them."""

import json

from tests.support.waiting import PATIENCE, eventually_sync


def setup_table(commands):
    """The [setup] section that gives each repo its command."""
    lines = (f"{json.dumps(str(repo))} = {json.dumps(text)}\n" for repo, text in commands.items())
    return f"[setup]\n{''.join(lines)}"


def accepted(response):
    assert response.status_code == 200, response.text
    return response.json()


def start_task(daemon, repo, prompt, **more):
    body = {"repo": str(repo), "prompt": prompt, "kind": "claude"} | more
    return accepted(daemon.post("/tasks/start", **body))


def task_now(daemon, task):
    return next(one for one in daemon.json("/tasks")["tasks"] if one["id"] == task["id"])


def task_reaches(daemon, task, state, *, within=PATIENCE * 2):
    """Wait for this state, and fail at once if the task has ended in another."""

    def reached():
        now = task_now(daemon, task)
        assert now["state"] in (state, "running", "waiting"), now["detail"]
        return now["state"] == state and now

    return eventually_sync(reached, within=within)


def task_prints(daemon, task, text):
    eventually_sync(lambda: text in task_now(daemon, task)["output"])
    return task_now(daemon, task)


def retry_task(daemon, task, **more):
    return accepted(daemon.post("/tasks/retry", id=task["id"], step=task["step"], **more))
