"""The branch that a pull request would go into. No I/O."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs

from crook.actors.adapters.git.refs import HEADS, REMOTES, NotedRefs

MAIN_NAMES = ("main", "master")
USUAL_DEFAULTS = (*MAIN_NAMES, "trunk", "develop", "dev")


class Base(NamedTuple):
    """A branch, and the ref that holds it. All is empty if none was found."""

    name: str = ""
    ref: str = ""
    is_guess: bool = False
    named_remote: str = ""  # If the setting names one.


@attrs.frozen(kw_only=True)
class BaseFinder:
    """Chooses among what is on record, what the remote says, and guesses."""

    remotes: Sequence[str]  # The one that gets the pull request first. Empty if it is not here.
    recorded: str  # The branch's gh-merge-base.
    setting: str  # The repo's entry in [base_branches].
    tracked: str  # The name of the branch that this one tracks.
    cloned: str  # A bare clone's own HEAD, which is all that it keeps of the remote's.

    def wanted_refs(self, refs: NotedRefs) -> set[str]:
        """The refs that `choose` may look up. Once the remotes' HEADs are read, there are more."""
        heads = {f"{REMOTES}{remote}/HEAD" for remote in self.remotes if remote}
        return heads | {base.ref for base in self._candidates(refs)}

    def choose(self, refs: NotedRefs) -> Base:
        base = next((base for base in self._candidates(refs) if refs.get(base.ref)), Base())
        # gh would go by the record, though this repo has no copy of that branch.
        return base._replace(is_guess=True) if self.recorded not in ("", base.name) else base

    def finds_setting(self, refs: NotedRefs) -> bool:
        """Whether the setting names a branch here, though one on record may come before it."""
        meanings = self._meanings_of_setting(refs) if self.setting else ()
        return any(refs.get(base.ref) for base in meanings)

    def trunks(self, refs: NotedRefs, base: Base) -> set[str]:
        """The names that are, or may be, a default branch. Nothing is to be pushed to those."""
        heads = [self._head_of(remote, refs) for remote in self.remotes]
        # A remote's HEAD stays as it was cloned, through a rename too.
        usual = MAIN_NAMES if heads and heads[0] else USUAL_DEFAULTS
        return {base.name or self.tracked, self.cloned, *heads, *usual} - {""}

    def _candidates(self, refs: NotedRefs) -> Iterator[Base]:
        """Each branch that may be the base, the best first."""
        if self.recorded:
            yield from self._places(self.recorded)
        if self.setting:
            yield from self._meanings_of_setting(refs)
        for remote in self.remotes[:1]:
            if name := self._head_of(remote, refs):
                yield Base(name, f"{REMOTES}{remote}/{name}")
        # A fork mostly has the same default as its parent, and a branch tracks what it left.
        names = [self._head_of(remote, refs) for remote in self.remotes]
        names += [self.cloned]
        names += sorted(USUAL_DEFAULTS, key=lambda name: name != self.tracked)
        guesses = (self._places(name) for name in dict.fromkeys(filter(None, names)))
        for at_one_place in zip(*guesses, strict=True):
            yield from (base._replace(is_guess=True) for base in at_one_place)

    def _meanings_of_setting(self, refs: NotedRefs) -> Iterator[Base]:
        """What the setting may mean: people write "main", "origin/main" and full refs."""
        short = self.setting.strip().removeprefix("refs/")
        for remote in filter(None, self.remotes):
            name = short.removeprefix("remotes/").removeprefix(f"{remote}/")
            if short.endswith(f"{remote}/{name}"):
                name = self._head_of(remote, refs) if name == "HEAD" else name
                yield Base(name, f"{REMOTES}{remote}/{name}", named_remote=remote)
        if short != "HEAD":
            yield from self._places(short.removeprefix("heads/"))

    def _places(self, name: str) -> Iterator[Base]:
        """A branch on each remote in turn, and then here."""
        for remote in filter(None, self.remotes):
            yield Base(name, f"{REMOTES}{remote}/{name}")
        yield Base(name, HEADS + name)

    def _head_of(self, remote: str, refs: NotedRefs) -> str:
        """A remote's default branch, if this repo has recorded it."""
        head = refs.get(f"{REMOTES}{remote}/HEAD") if remote else None
        return head.target.removeprefix(f"{REMOTES}{remote}/") if head else ""
