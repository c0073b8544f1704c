"""Where `git push` sends a branch, by the rules of git-push(1). No I/O."""

import re
from collections.abc import Collection, Iterable, Sequence

import attrs

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.refs import HEADS, NotedRefs
from crook.actors.adapters.git.remotes import remote_names

_CREDENTIALS = re.compile(r"(?<=://)[^/]*@")
_PULL_REQUEST = re.compile(r"refs/(?:pull|merge-requests)/(\d+)/head")


@attrs.frozen(kw_only=True)
class Push:
    """How to push a branch for a pull request, or why that cannot be done."""

    remote: str = ""  # A name, or a URL without its credentials.
    refspec: str = ""  # Empty where only a plain `git push` would work.
    is_done: bool = False  # The remote has the branch, as far as this repo knows.
    obstacle: str = ""


def push_remote(config: Config, branch: str) -> str:
    """The name or URL that git pushes a branch to. Empty if git has none."""
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    # "." is this repo itself, for a branch that tracks a local one.
    chosen = next((value for value in map(config.get, keys) if value not in ("", ".")), "")
    names = remote_names(config)
    return chosen or (names[0] if len(names) == 1 else "origin" if "origin" in names else "")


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


def _destination(config: Config, remote: str, branch: str) -> str:
    """The ref on the remote that git pushes a branch to."""
    own = HEADS + branch
    refspecs = [
        re.sub(rf"^\+?(HEAD|@|{re.escape(branch)})(?=:|$)", lambda _: own, refspec)
        for refspec in config.all(f"remote.{remote}.push")
    ]
    if mapped := map_ref(refspecs, own):
        return mapped if mapped.startswith("refs/") else HEADS + mapped
    to_upstream = config.get("push.default") in ("upstream", "tracking") and not refspecs
    return (to_upstream and _upstream_at(config, remote, branch)) or own


def _upstream_at(config: Config, remote: str, branch: str) -> str:
    """The ref that a branch tracks, if that is on this remote."""
    is_there = config.get(f"branch.{branch}.remote") == remote
    return config.get(f"branch.{branch}.merge") if is_there else ""


def _tracking_ref(config: Config, remote: str, ref: str) -> str:
    """This repo's copy of a remote's ref. Empty if it keeps none, as in a single-branch clone."""
    tracking = map_ref(config.all(f"remote.{remote}.fetch"), ref)
    return "" if tracking.startswith(HEADS) else tracking


def refs_for_push(config: Config, branch: str) -> Sequence[str]:
    """The refs that `plan_push` may look up."""
    remote = push_remote(config, branch)
    choices = (_destination(config, remote, branch), HEADS + branch)
    return [_tracking_ref(config, remote, ref) for ref in choices]


def plan_push(config: Config, branch: str, refs: NotedRefs, trunks: Collection[str]) -> Push:
    """Follow git's configuration, except onto one of `trunks`: that would skip the review."""
    remote = push_remote(config, branch)
    shown = _CREDENTIALS.sub("", remote) if remote.startswith("http") else remote
    own, destination = HEADS + branch, _destination(config, remote, branch)
    if destination.removeprefix(HEADS) in trunks:
        destination = own
    if obstacle := _obstacle(config, remote, branch, destination):
        return Push(remote=shown, obstacle=obstacle)
    if config.all(f"remote.{remote}.push") or _may_map_to_upstream(config, branch):
        refspec = f"{own}:{destination}"  # A bare name would be mapped, and perhaps forced.
    else:  # A name such as "+x" or "-x" would be read as "force" or as an option.
        refspec = own if branch.startswith(("+", "-")) else branch
    if tracking := _tracking_ref(config, remote, destination):
        is_done = refs.get(tracking) is not None
    else:
        is_done = _upstream_at(config, remote, branch) == destination
    return Push(remote=shown, refspec=refspec if shown == remote else "", is_done=is_done)


def _may_map_to_upstream(config: Config, branch: str) -> bool:
    upstream = config.get(f"branch.{branch}.merge", HEADS + branch)
    return config.get("push.default") in ("upstream", "tracking") and upstream != HEADS + branch


def _obstacle(config: Config, remote: str, branch: str, destination: str) -> str:
    """Why no push would give a pull request its branch. Empty if one would."""
    names = remote_names(config)
    if not remote and names:
        return "git does not know which remote to push to: set remote.pushDefault."
    if not remote:
        return "the repo has no remote."
    if remote not in names and not {"/", ":"} & set(remote):
        return f"git would push to {remote}, and this repo has no such remote."
    if match := _PULL_REQUEST.fullmatch(config.get(f"branch.{branch}.merge")):
        return f"{branch} is a checkout of #{match[1]}."
    if config.is_on(f"remote.{remote}.mirror"):
        return f"git would push to {remote}, which is a mirror."
    if not destination.startswith(HEADS):
        return f"git would push to {destination}, which is no branch."
    return ""
