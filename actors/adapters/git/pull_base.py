"""Which remote a pull request goes into. No I/O."""

from crook.actors.adapters.git.config import Config
from crook.actors.adapters.git.remotes import describe_remote, remote_names


def remote_for(config: Config, host: str, repo: str, *, preferred: str) -> str:
    """The name of the remote that is OWNER/NAME on this host. Empty if there is none."""
    names = sorted(remote_names(config), key=lambda name: name != preferred)
    for remote in (describe_remote(config, name, {host: "github"}) for name in names):
        is_there = remote.is_alias or f".{remote.address.host}".endswith(f".{host}")
        if is_there and remote.address.path.lower() == repo.lower():
            return remote.name
    return ""
