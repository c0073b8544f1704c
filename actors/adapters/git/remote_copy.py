"""Which branch on a forge is this one's copy, and so the head of its pull request."""

import re
from collections.abc import Collection, Mapping, Sequence

import attrs

from crook.actors.adapters.git.push import Push, PushRules
from crook.actors.adapters.git.reflogs import commits_made_on, commits_pushed_to
from crook.actors.adapters.git.refs import HEADS, NotedRefs
from crook.actors.adapters.git.remotes import Remote, describe_remote
from crook.actors.adapters.git.runner import Git
from crook.bus.facts.git import Forge, Place, RemoteCopy

_REPO = re.compile(r"[^/]+/[^/]+")


async def owns_upstream(git: Git, rules: PushRules, refs: NotedRefs) -> bool:
    """Whether the branch that this one tracks is itself under another name, and not a shared one.

    A reflog does not say which branch was pushed, so a local one of that name has the first claim.
    """
    if not refs.get(rules.copy_of_tracked) or refs.get(HEADS + rules.tracked):
        return False
    made = await commits_made_on(git, HEADS + rules.branch)
    return not made.isdisjoint(await commits_pushed_to(git, rules.copy_of_tracked))


@attrs.frozen(kw_only=True)
class CopyFinder:
    """Goes by where the branch has been pushed, which need not be where git would push it next."""

    git: Git
    rules: PushRules
    refs: NotedRefs
    logins: Mapping[str, Forge]
    bases: Sequence[Remote]  # The remotes, with the one that gets pull requests first.

    async def find(self, push: Push, shared: Collection[str]) -> RemoteCopy | None:
        """`shared` names the branches that one may track without being their copy."""
        rules, upstream = self.rules, self.rules.setting("remote")
        if number := rules.checked_out_number:
            host, repo = describe_remote(rules.config, upstream, self.logins).address
            place = Place(host, repo, number=number)
            return RemoteCopy(place=place, may_exist=True) if _REPO.fullmatch(repo) else None
        if rules.is_checkout_of_fork:
            return self._at(upstream, rules.tracked, may_exist=True)
        if push.is_done:
            return self._at(push.remote, push.branch, may_exist=True)
        if await self._tracks_its_copy(shared):
            return self._at(upstream, rules.tracked, may_exist=True)
        for remote in self.bases:
            ref = rules.copy_of(remote.name, HEADS + rules.branch)
            if (
                remote.may_be_github
                and self.refs.get(ref)
                and await commits_pushed_to(self.git, ref)
            ):
                return self._at(remote.name, rules.branch, may_exist=True)
        branch = push.branch or rules.branch
        # A clone of a single branch keeps no record of what it has pushed.
        return self._at(
            push.remote, branch, may_exist=not rules.copy_of(push.remote, HEADS + branch)
        )

    async def _tracks_its_copy(self, shared: Collection[str]) -> bool:
        """The setting outlives a copy that was deleted after its merge."""
        rules = self.rules
        if rules.setting("remote") in ("", ".") or rules.tracked in ("", *shared):
            return False
        return rules.tracked == rules.branch or await owns_upstream(self.git, rules, self.refs)

    def _at(self, name: str, branch: str, *, may_exist: bool) -> RemoteCopy | None:
        remote = describe_remote(self.rules.config, name, self.logins, for_push=True)
        if not (remote.may_be_github and _REPO.fullmatch(remote.address.path)):
            return None
        near = (one for one in self.bases if one.may_be_github and one.may_take_pulls_from(remote))
        ref = self.rules.copy_of(name, HEADS + branch)
        found = self.refs.get(ref) if ref else None
        return RemoteCopy(
            place=Place(*remote.address, branch, next(near, remote).address.path),
            may_exist=may_exist,
            ref=ref if found else "",
            commit=found.commit if found else "",
        )
