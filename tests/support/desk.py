"""A busy desk: twelve panes or thirty, with titles and words as long as real agents give."""

import shlex
from types import SimpleNamespace

from tests.support.repos import commit, make_repo
from tests.support.transcripts import Claude
from tests.support.waiting import eventually_sync
from tests.support.work_trees import add_tree, write

# The repo, the branch, the task, and the command that it asks to run or its last words.
ASKING = [
    ("shop", "checkout-retry", "Retry failed Stripe webhooks", "npx prisma migrate deploy"),
    ("api", "rate-limits", "Add per-key rate limiting", "docker compose up -d redis"),
    ("mobile", "rn-upgrade", "Upgrade React Native to 0.81", "rm -rf ios/Pods && npx pod-install"),
]
FINISHED = [
    (
        "shop",
        "vat-rounding",
        "Fix VAT rounding in cart totals",
        "Totals now round **once**, per invoice. I added six cases, and all 214 tests pass.",
    ),
    ("docs", "quickstart", "Rewrite the quickstart guide", "It is down to four steps."),
    ("api", "openapi-3-1", "Move the spec to OpenAPI 3.1", "Two nullable fields need your eye."),
    ("infra", "pg-17", "Plan the Postgres 17 upgrade", "The plan is in `docs/upgrade.md`."),
]
WORKING = [
    ("shop", "search-facets", "Add faceted search to the catalogue", "npm test -- search"),
    ("api", "flaky-login", "Investigate flaky login test in CI", "pytest -x tests/test_login.py"),
    ("mobile", "dark-mode", "Dark mode for the settings screens", "npx tsc --noEmit"),
    ("infra", "cache-builds", "Cache Docker layers in GitHub Actions", "actionlint"),
]
IDLE = [
    ("shop", "gift-cards", "Sell gift cards at checkout", "Shall I open the pull request?"),
    ("api", "audit-log", "Explain how the audit log is written", "Each write goes through it."),
    ("docs", "dead-links", "Find dead links in the handbook", "I found none."),
    ("mobile", "crash-4412", "Triage the crash on Android 16", "It is in the camera library."),
]


def busy_desk(herdr, daemon, home, *, thirty=False):
    """Twelve panes, of which three ask, one has finished and two work. Or thirty."""
    repos = {}

    def tree(name, branch):
        if name not in repos:
            repos[name] = make_repo(home / name, remote=True)
        return add_tree(repos[name], branch)

    def ask(name, branch, task, command):
        pane = herdr.open(folder := tree(name, branch))
        pane.folder = folder
        words = {"STAND_IN_TITLE": task, "STAND_IN_COMMAND": command}
        pane.run(" ".join(f"{key}={shlex.quote(it)}" for key, it in words.items()) + " claude ask")
        return pane

    def pose(state, name, branch, task, words):
        folder = tree(name, branch)
        pane = herdr.open(folder).pose_as("claude", state)
        pane.run(f"printf '\\033]0;%s\\007' {shlex.quote(f'✳ {task}')}")
        # Only a transcript that began after crook saw the agent can be its own.
        eventually_sync(lambda: daemon.get("/agent-transcript", pane=pane.id).status_code == 426)
        pane.folder, pane.store = folder, Claude(home, folder, session=branch)
        pane.store.say("user", task)
        if (name, branch, task, words) in WORKING:
            pane.store.call("run", "Bash", command=words)
        else:
            pane.store.say("assistant", words)
        return pane

    desk = SimpleNamespace(
        asking=[ask(*one) for one in ASKING],
        finishing=[pose("working", *one) for one in FINISHED[: 4 if thirty else 1]],
        working=[pose("working", *one) for one in WORKING[: 4 if thirty else 2]],
        idle=[pose("idle", *one) for one in IDLE[: 4 if thirty else 1]],
    )
    write(desk.finishing[0].folder, "cart.ts", "cart.test.ts")
    commit(desk.idle[0].folder, {"gift-cards.ts": "export {};\n"})
    desk.server, desk.shell = (herdr.open(desk.working[0].folder) for _ in range(2))
    desk.port = desk.server.serve()
    desk.job = herdr.open(repos["api"])
    desk.job.run("tail -f app.txt")
    desk.quiet = [herdr.open(repos["shop"]), herdr.open(home)]
    if thirty:
        for pane in (*desk.finishing[1:], *desk.working[1:], desk.idle[0]):
            herdr.open(pane.folder)
        desk.quiet += [herdr.open(repos[name]) for name in ("mobile", "docs", "infra")]
    return desk
