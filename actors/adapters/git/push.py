"""Where `git push` sends a branch, by the rules of git-push(1). No I/O."""

import re
from collections.abc import Collection, Iterable

import attrs

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.refs import HEADS, TAGS, NotedRefs
from crook.actors.adapters.git.remotes import remote_names

ORIGIN = "origin"
_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_PULL_REQUEST = re.compile(r"refs/(?:pull|merge-requests)/([0-9]{1,9})/head")


@attrs.frozen(kw_only=True)
class Push:
    """How to push a branch for a pull request, or why that cannot be done."""

    remote: str = ""  # A name, or a URL without its credentials.
    refspec: str = ""  # Empty where only a plain `git push` would work.
    branch: str = ""  # Its name on the remote.
    is_done: bool = False  # The remote has the branch, as far as this repo knows.
    spare_remote: str = ""  # For when the user may only read `remote`.
    obstacle: str = ""


def map_ref(refspecs: Iterable[str], ref: str) -> str:
    """The other side of the first refspec that takes `ref`. Empty if none does."""
    for refspec in refspecs:
        source, _, target = refspec.removeprefix("+").partition(":")
        before, star, after = source.partition("*")
        if star and ref.startswith(before) and ref.endswith(after):
            return (target or source).replace("*", ref[len(before) : len(ref) - len(after)])
        if source == ref:
            return target or source
    return ""


@attrs.frozen
class PushRules:
    """What a repo's configuration says about pushing one branch."""

    config: Config
    branch: str

    @property
    def remote(self) -> str:
        """The name or URL that git pushes the branch to. Empty if git has none."""
        choices = (self._chosen_remote, self.setting("remote"))
        # "." is this repo itself, for a branch that tracks a local one.
        named = next((choice for choice in choices if choice not in ("", ".")), "")
        names = remote_names(self.config)
        return named or (names[0] if len(names) == 1 else ORIGIN if ORIGIN in names else "")

    @property
    def tracked(self) -> str:
        """The name of the branch that this one tracks, if any."""
        return self.setting("merge").removeprefix(HEADS)

    @property
    def copy_of_tracked(self) -> str:
        return self.copy_of(self.setting("remote"), self.setting("merge"))

    @property
    def copy_at_origin(self) -> str:
        return self.copy_of(ORIGIN, self._own)

    @property
    def pushes_to_another_name(self) -> bool:
        """Whether git would push onto the branch that this one tracks, under another name."""
        mode = self.config.get("push.default")
        return mode in ("upstream", "tracking") and self._tracks_another_name

    @property
    def checked_out_number(self) -> int:
        """The number of the pull request whose ref the branch tracks, or 0."""
        match = _PULL_REQUEST.fullmatch(self.setting("merge"))
        return int(match[1]) if match else 0

    @property
    def is_checkout_of_fork(self) -> bool:
        """`gh pr checkout` gives both settings the URL of a fork that maintainers may push to."""
        remote = self.setting("remote")
        return remote == self.setting("pushremote") and self._is_url(remote)

    def wanted_refs(self) -> list[str]:
        """The refs that may bear on the push."""
        theirs = (self._own, self._destination(self.remote))
        copies = (self.copy_of(self.remote, ref) for ref in theirs)
        tracked = (HEADS + self.tracked, self.copy_of_tracked) if self.tracked else ()
        namesakes = (self.copy_of(remote, self._own) for remote in remote_names(self.config))
        return [*copies, *tracked, *namesakes, TAGS + self.branch]

    def may_go_to_origin(self, refs: NotedRefs) -> bool:
        """Whether the branch has no place yet at git's remote, and origin would take it."""
        if self.remote == ORIGIN or not self._is_remote_accidental:
            return False
        return not (self._obstacle(ORIGIN, self._own) or self._has(self.remote, self._own, refs))

    def plan(self, refs: NotedRefs, shared: Collection[str], remote: str) -> Push:
        """Follow git, except onto a branch in `shared`: a push there would skip the review."""
        shown = _CREDENTIALS.sub("", remote) if remote.startswith("http") else remote
        destination = self._destination(remote)
        if destination.removeprefix(HEADS) in shared:
            destination = self._own
        if obstacle := self._obstacle(remote, destination):
            return Push(remote=shown, obstacle=obstacle)
        return Push(
            remote=shown,
            refspec=self._refspec(remote, destination, refs) if shown == remote else "",
            branch=destination.removeprefix(HEADS),
            is_done=self._has(remote, destination, refs),
        )

    def setting(self, name: str) -> str:
        """One of the branch's own settings, such as "merge"."""
        return self.config.get(f"branch.{self.branch}.{name}")

    @property
    def _own(self) -> str:
        return HEADS + self.branch

    @property
    def _chosen_remote(self) -> str:
        return self.setting("pushremote") or self.config.get("remote.pushdefault")

    @property
    def _tracks_another_name(self) -> bool:
        return self.setting("merge") not in ("", self._own)

    @property
    def _is_remote_accidental(self) -> bool:
        """Whether the remote is only where the branch began, so that `git push` would refuse."""
        refuses = self.config.get("push.default", "simple") == "simple"
        is_mapped = self.config.all(f"remote.{self.remote}.push")
        return refuses and self._tracks_another_name and not (self._chosen_remote or is_mapped)

    def _destination(self, remote: str) -> str:
        """The ref on the remote that git pushes the branch to."""
        refspecs = [
            re.sub(rf"^\+?(HEAD|@|{re.escape(self.branch)})(?=:|$)", lambda _: self._own, refspec)
            for refspec in self.config.all(f"remote.{remote}.push")
        ]
        if mapped := map_ref(refspecs, self._own):
            return mapped if mapped.startswith("refs/") else HEADS + mapped
        follows = self.pushes_to_another_name and self.setting("remote") == remote
        return self.setting("merge") if follows and not refspecs else self._own

    def _refspec(self, remote: str, destination: str, refs: NotedRefs) -> str:
        if self.config.all(f"remote.{remote}.push") or self.pushes_to_another_name:
            return f"{self._own}:{destination}"  # A bare name would be mapped, and perhaps forced.
        # "+x" would be read as "force", "-x" as an option, and a tag's name is ambiguous.
        is_unclear = self.branch.startswith(("+", "-")) or refs.get(TAGS + self.branch)
        return self._own if is_unclear else self.branch

    def copy_of(self, remote: str, ref: str) -> str:
        """This repo's copy of a remote's ref. Empty if it keeps none, as a shallow clone may."""
        copy = map_ref(self.config.all(f"remote.{remote}.fetch"), ref)
        return "" if copy.startswith(HEADS) else copy

    def _has(self, remote: str, ref: str, refs: NotedRefs) -> bool:
        """Whether a remote has a ref, as far as this repo knows."""
        if copy := self.copy_of(remote, ref):
            return refs.get(copy) is not None
        return (self.setting("remote"), self.setting("merge")) == (remote, ref)

    def _is_url(self, remote: str) -> bool:
        return remote not in remote_names(self.config) and bool({"/", ":"} & set(remote))

    def _obstacle(self, remote: str, destination: str) -> str:
        """Why no push would give a pull request its branch. Empty if one would."""
        names = remote_names(self.config)
        is_of_fork = self.is_checkout_of_fork and self.setting("remote") == remote
        if not remote and names:
            return "git does not know which remote to push to: set remote.pushDefault."
        if not remote:
            return "the repo has no remote."
        if remote not in names and not self._is_url(remote):
            return f"git would push to {remote}, and this repo has no such remote."
        if is_of_fork or self.checked_out_number:
            return f"{self.branch} is a checkout of one."
        if self.config.is_on(f"remote.{remote}.mirror"):
            return f"git would push to {remote}, which is a mirror."
        if not destination.startswith(HEADS):
            return f"git would push to {destination}, which is no branch."
        return ""
