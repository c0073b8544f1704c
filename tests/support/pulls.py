"""ForgeObserver on the rig, with real clones and the stand-in for GitHub."""

import json
import subprocess
from functools import partial

import trio

from crook.actors.adapters.forge import gh as runner
from crook.actors.adapters.forge import hosts
from crook.actors.adapters.forge.gh import Gh
from crook.actors.adapters.forge.github import GitHub
from crook.actors.adapters.git.runner import Output as GitOutput
from crook.actors.adapters.programs import KEPT_START, Output
from crook.actors.observers.forge.observer import ForgeObserver
from crook.actors.observers.forge.pacing import Pace
from crook.bus.facts.pulls import PullKey
from tests.support.actors import make_pane, make_shell
from tests.support.github.server import TOKEN
from tests.support.repos import commit, git, read_repo


def skip_gh(github, monkeypatch):
    """Hand each query straight to the stand-in, since a virtual hour makes hundreds of them."""

    async def run_program(command, environment, *, keep, stdin):
        await trio.lowlevel.checkpoint()
        if github.is_offline:
            return Output(1, b"", b"", 0, "error connecting to github.localhost")
        while not github.may_answer.is_set():
            await trio.sleep(0.1)
        sent = {"Host": github.host, "User-Agent": "crook", "Authorization": TOKEN}
        status, headers, body = github.answer("POST", "/graphql", sent, stdin)
        head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        printed = f"HTTP/1.1 {status}\n{head}\r\n{json.dumps(body)}".encode()
        return Output(0, printed[:KEPT_START], printed[-keep:], len(printed), "")

    async def run_in_thread(command, environment, *, keep):
        call = partial(subprocess.run, command, env=environment, capture_output=True)
        done = await trio.to_thread.run_sync(call)
        return Output(done.returncode, done.stdout, b"", len(done.stdout), "")

    monkeypatch.setattr(runner, "run_program", run_program)
    monkeypatch.setattr(hosts, "run_program", run_in_thread)  # The rig waits for threads.


def start_branch(clone, name="fix", *, push=("--set-upstream", "origin")):
    git(clone, "switch", "--quiet", "--create", name)
    commit(clone, {f"{name}.txt": git(clone, "rev-parse", "HEAD")})
    if push:
        git(clone, "push", "--quiet", *push, name)


class _ThreadedGit:
    """Real git, in a thread: the rig waits for those before it moves the clock."""

    async def run(self, directory, arguments, environment, limit):
        call = partial(subprocess.run, ["git", "-C", directory, *arguments], capture_output=True)
        done = await trio.to_thread.run_sync(call)
        return GitOutput(done.returncode, done.stdout, "")


class Follower:
    """Publishes what the other observers would, with one agent in each repo that it is shown."""

    def __init__(self, rig, **options):
        self._rig, self._panes, self._keys = rig, {}, {}
        self.observer = rig.start(
            ForgeObserver,
            rig.bus,
            rig.writers.pulls,
            forge=GitHub(Gh(rig.metrics.quotas)),
            git=_ThreadedGit(),
            pace=Pace(30),
            **options,
        )

    def show(self, repo, status="idle", seq=1):
        """Publish a repo's fact. Its root is also its pane's id."""
        self._panes[repo.root] = make_pane(repo.root, status, seq=seq, cwd=repo.root)
        self._keys[repo.root] = PullKey(repo.root, repo.branch)
        self._rig.writers.shells.put(repo.root, make_shell(repo.root))
        self._rig.writers.repos.put(repo.root, repo)
        self._rig.show_panes(*self._panes.values())

    def fact(self, clone):
        return self._rig.bus.pulls.get(self._keys[str(clone)])

    async def read(self, clone, **agent):
        """Publish the clone as it is now, and return its fact before any time has passed."""
        self.show(await read_repo(clone), **agent)
        await self._rig.settle()
        return self.fact(clone)

    async def after(self, seconds, clone):
        await self._rig.advance(seconds)
        return self.fact(clone)

    async def look(self, clone):
        """Return the clone's fact after the look that the end of a turn brings."""
        pane = self._panes.get(str(clone))
        await self.read(clone, seq=pane.listed.seq + 1 if pane else 1)
        return await self.after(0.1, clone)
