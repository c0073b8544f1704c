"""Every source of chips, in the order in which `explain` lists them.

Ranks put what blocks work first, then what there is to look at, then what could be done next.
"""

from crook.actors.projectors.suggestions.sources import git, servers

SOURCES = (
    git.git_conflict,
    servers.dev_server,
    git.git_dirty,
    git.create_pr,
    servers.dev_server_local,
    git.shell_idle,
)
