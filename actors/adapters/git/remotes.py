"""A repo's remotes, and the order in which `gh` takes them for a pull request's base. No I/O."""

from collections.abc import Mapping, Sequence

import attrs

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.forge import Address, forge_of, parse_address
from crook.bus.facts.git import Forge

BASE_ORDER = ("upstream", "github", "gitlab", "origin")


@attrs.frozen(kw_only=True)
class Remote:
    """A named remote, or a URL that stands in a remote's place."""

    name: str
    address: Address
    forge: Forge


def describe_remote(config: Config, name: str, logins: Mapping[str, Forge]) -> Remote:
    """Find where a remote is. Of its URLs, as git rewrites them or as written, a forge's wins."""
    written = [*config.all(f"remote.{name}.url"), *config.all(f"remote.{name}.pushurl")] or [name]
    addresses = [parse_address(form) for url in written for form in (_rewritten(config, url), url)]
    address = max(addresses, key=lambda one: (bool(forge_of(one.host, logins)), bool(one.host)))
    return Remote(name=name, address=address, forge=forge_of(address.host, logins))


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


def base_order(config: Config, remotes: Sequence[Remote], forge: Forge) -> list[Remote]:
    """The remotes, with the one that a pull request would go to first.

    That is the one that `gh repo set-default` recorded, else the first by BASE_ORDER. Remotes on
    another kind of host than `forge` come last, as gh does not see them.
    """

    def is_elsewhere(remote: Remote) -> bool:
        return bool(forge and remote.address.host) and remote.forge != forge

    def rank(remote: Remote) -> tuple[bool, int]:
        name = remote.name.lower()
        return is_elsewhere(remote), BASE_ORDER.index(name) if name in BASE_ORDER else len(
            BASE_ORDER
        )

    ordered = sorted(remotes, key=rank)
    keys = ("glab-resolved-base", "glab-resolved") if forge == "gitlab" else ("gh-resolved",)
    for remote in ordered:
        # It is "base", or the OWNER/NAME of a repo that may have no remote here. glab puts
        # "base:" before that, and also records a "head".
        values = (config.get(f"remote.{remote.name}.{key}") for key in keys)
        recorded = next(filter(None, values), "").lower().removeprefix("base:")
        if recorded.partition(":")[0] not in ("", "head") and not is_elsewhere(remote):
            named = (one for one in ordered if one.address.path.lower() == recorded)
            unlisted = attrs.evolve(remote, name="", address=Address(remote.address.host, recorded))
            first = next(named, unlisted) if "/" in recorded else remote
            return [first, *(one for one in ordered if one is not first)]
    return ordered
