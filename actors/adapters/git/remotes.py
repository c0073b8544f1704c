"""A repo's remotes, and the order in which `gh` takes them for a pull request's base. No I/O."""

from collections.abc import Mapping, Sequence

import attrs

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.forge import Address, forge_of, may_be_alias, parse_address
from crook.bus.facts.git import Forge

BASE_ORDER = ("upstream", "github", "gitlab", "origin")


@attrs.frozen(kw_only=True)
class Remote:
    """A named remote, or a URL that stands in a remote's place."""

    name: str
    address: Address
    forge: Forge
    is_alias: bool  # Its host may stand for any other.

    def may_take_pulls_from(self, other: "Remote") -> bool:
        """Whether the two may be on one site, as a pull request needs."""
        ours, theirs = self.address.host, other.address.host
        if not ours or not theirs:
            return not theirs
        if self.is_alias or other.is_alias:
            return self.forge == other.forge or "" in (self.forge, other.forge)
        return f".{ours}".endswith(f".{theirs}") or theirs.endswith(f".{ours}")

    @property
    def may_be_github(self) -> bool:
        """An alias such as "work" does not say. Only ssh can, and a reading does not run that."""
        return self.forge == "github" or bool(
            self.address.host and self.is_alias and not self.forge
        )

    @property
    def repo_name(self) -> str:
        """What `gh` and `glab` take after --repo."""
        host, path = self.address
        return path if self.is_alias else f"{host.removeprefix('ssh.')}/{path}"


def describe_remote(
    config: Config, name: str, logins: Mapping[str, Forge], *, for_push: bool = False
) -> Remote:
    """Find where a remote is. Of its URLs, as git rewrites them or as written, a forge's wins."""
    keys = ("pushurl", "url") if for_push else ("url", "pushurl")
    written = [url for key in keys for url in config.all(f"remote.{name}.{key}")] or [name]
    found = (_at(name, form, logins) for url in written for form in (_rewritten(config, url), url))
    return max(found, key=lambda remote: (bool(remote.forge), bool(remote.address.host)))


def _at(name: str, url: str, logins: Mapping[str, Forge]) -> Remote:
    address = parse_address(url)
    forge, is_alias = forge_of(address.host, logins), may_be_alias(url, address.host, logins)
    return Remote(name=name, address=address, forge=forge, is_alias=is_alias)


def _rewritten(config: Config, url: str) -> str:
    """The URL after `url.BASE.insteadOf`, where the longest match wins."""
    rules = [
        (prefix, base)
        for base in config.names("url", "insteadof")
        for prefix in config.all(f"url.{base}.insteadof")
        if url.startswith(prefix)
    ]
    prefix, base = max(rules, key=lambda rule: len(rule[0]), default=("", ""))
    return base + url.removeprefix(prefix)


def remote_names(config: Config) -> list[str]:
    return sorted(config.names("remote", "url", "pushurl"))


def base_order(config: Config, remotes: Sequence[Remote], pushed_to: Remote) -> list[Remote]:
    """The remotes, with the one that a pull request from `pushed_to` would go to first.

    That is the one that `gh repo set-default` recorded, else the first by BASE_ORDER. Remotes on
    another site come last.
    """
    ranks = {name: rank for rank, name in enumerate(BASE_ORDER)}
    by_name = sorted(remotes, key=lambda remote: ranks.get(remote.name.lower(), len(ranks)))
    near = [remote for remote in by_name if remote.may_take_pulls_from(pushed_to)]
    ordered = near + [remote for remote in by_name if remote not in near]
    for remote in near:
        if recorded := _recorded_base(config, remote.name, pushed_to.forge):
            named = (one for one in near if one.address.path.lower() == recorded)
            unlisted = attrs.evolve(remote, name="", address=Address(remote.address.host, recorded))
            first = next(named, unlisted) if "/" in recorded else remote
            return [first, *(one for one in ordered if one is not first)]
    return ordered


def _recorded_base(config: Config, remote: str, forge: Forge) -> str:
    """What a remote has on record: "base", the OWNER/NAME of another repo, or nothing."""
    keys = ("glab-resolved-base", "glab-resolved") if forge == "gitlab" else ("gh-resolved",)
    values = (config.get(f"remote.{remote}.{key}").lower() for key in keys)
    recorded = next(filter(None, values), "")
    # glab writes "base:OWNER/NAME", and records a head in the same way.
    return "" if recorded.partition(":")[0] == "head" else recorded.removeprefix("base:")
