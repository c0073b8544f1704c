"""The sources that need no facts but a pane's shell, repo, servers and routes."""

from crook.actors.projectors.suggestions.sources import git, servers

# Named here, so that a new source leaves their tests as they are.
SOURCES = (
    git.git_conflict,
    servers.dev_server,
    git.git_dirty,
    git.create_pr,
    servers.dev_server_local,
    git.shell_idle,
)
