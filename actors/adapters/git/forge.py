"""Which forge a remote's URL leads to, judged without the network."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from crook.actors.adapters.git.config import user_config_folder
from crook.bus.facts.git import Forge

MAX_HOSTS_FILE = 256 * 1024
_URL = re.compile(r"[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d*)?/(.*)|(?:[^/]*@)?([^/:]+):(?!//)(.*)")
# Names that no host has: "work", "bitbucket.org-work", "github.personal", "github.com.work".
_ALIAS = re.compile(r"[^.]*|.*[-_][^.]*|git(?:hub|lab)\.(?!com$)(?:com\.)?[^.]*")
_YAML_KEY = re.compile(r"^( *)['\"]?([\w.-]+)(?::\d+)?['\"]?:(?: *\{\})? *$", re.MULTILINE)


class Address(NamedTuple):
    """A repo on a host. Both parts are empty for a folder."""

    host: str = ""
    path: str = ""  # Such as "acme/shop".


def may_be_alias(url: str, host: str, logins: Mapping[str, Forge]) -> bool:
    """Whether a URL's host may be a name from ssh's config, and so stand for any other."""
    is_real = url.startswith(("http://", "https://")) or host in logins
    return not is_real and bool(_ALIAS.fullmatch(host))


def parse_address(url: str) -> Address:
    """Split a URL, or ssh's short form of one."""
    if not (match := _URL.fullmatch(url)):
        return Address()
    host, path = filter(lambda part: part is not None, match.groups())
    return Address(host.lower(), path.strip("/").removesuffix(".git"))


def forge_of(host: str, logins: Mapping[str, Forge]) -> Forge:
    """A host's forge: by the user's logins, or else by its name, which may be an ssh alias."""
    words = re.split(r"[._-]", host)
    if host in logins:
        return logins[host]
    if "gitlab" in words:
        return "gitlab"
    return "github" if "github" in words or host.endswith(".ghe.com") else ""


def login_files() -> dict[Forge, str]:
    """Where `gh` and `glab` list the hosts that the user has logged in to."""
    folder = user_config_folder()
    return {
        "github": f"{os.environ.get('GH_CONFIG_DIR') or f'{folder}/gh'}/hosts.yml",
        "gitlab": f"{os.environ.get('GLAB_CONFIG_DIR') or f'{folder}/glab-cli'}/config.yml",
    }


def read_logins() -> dict[str, Forge]:
    """The forge of each host that the user's tools know. Reads the disk, and keeps no token."""
    logins: dict[str, Forge] = {}
    for forge, path in login_files().items():
        try:
            with open(path, encoding="utf-8", errors="replace") as file:
                keys = _YAML_KEY.findall(file.read(MAX_HOSTS_FILE))
        except OSError:
            continue
        # gh has its hosts at the top, with their users below. glab has them under "hosts".
        logins |= {key.lower(): forge for indent, key in keys if forge == "gitlab" or not indent}
    if host := os.environ.get("GH_HOST"):
        logins[host.lower()] = "github"
    return logins
