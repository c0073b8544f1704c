"""Every source of chips, in the order in which `explain` lists them.

Ranks put what blocks work first, then what there is to look at, then what could be done next.
"""

from crook.actors.projectors.suggestions.sources import (
    clashes,
    cleanup,
    git,
    jobs,
    pulls,
    review,
    servers,
)

SOURCES = (
    git.git_conflict,
    pulls.ci_failed,
    pulls.pr_feedback,
    clashes.base_conflict,
    servers.dev_server,
    clashes.tree_overlap,
    git.git_dirty,
    review.git_review,
    git.create_pr,
    pulls.pr_update,
    pulls.pr_ready,
    servers.dev_server_local,
    pulls.pr_open,
    jobs.run_again,
    cleanup.clean_up,
    git.shell_idle,
)
