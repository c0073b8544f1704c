"""The prompt that asks an agent for a pull request."""

import shlex

from crook.bus.facts.git import Repo

# Each forge's command, and its option for the base.
COMMANDS = {
    "github": (("gh", "pr", "create"), "--base"),
    "gitlab": (("glab", "mr", "create"), "--target-branch"),
}
WRITE_UP = "with a title and a body that say what changed and why"


def pr_prompt(repo: Repo, base: str) -> str:
    """The prompt. With no `base`, the forge chooses it.

    It is one line, because an agent without bracketed paste submits at a newline.
    """
    sentences = [
        f"Open a pull request for the branch {shlex.quote(repo.branch)}.",
        "First commit all pending work with a Conventional Commits message."
        if repo.changed
        else "",
        f"Push with `{_push_command(repo)}`.",
        f"If you may not write to that remote, push to {repo.spare_remote} instead."
        if repo.spare_remote
        else "",
        _request_sentence(repo, base),
        "Stay on this branch: do not switch, rebase or force-push.",
        "Answer with the PR's URL. If a PR already exists for this branch, just give its URL.",
    ]
    return "".join(c if c.isprintable() else " " for c in " ".join(filter(None, sentences)))


def _push_command(repo: Repo) -> str:
    if not repo.refspec:
        return "git push"
    end_of_options = ["--"] if repo.remote.startswith("-") else []
    return shlex.join(["git", "push", "-u", *end_of_options, repo.remote, repo.refspec])


def _request_sentence(repo: Repo, base: str) -> str:
    if repo.forge not in COMMANDS:
        into = f" into {shlex.quote(base)}" if base else ""
        return (
            f"Then open the pull request{into} in the way that this remote's host offers, "
            f"{WRITE_UP}. If you cannot, say so, and give any link that the push printed."
        )
    command, base_option = COMMANDS[repo.forge]
    options = {"--repo": repo.base_repo, base_option: base}
    words = (word for option, value in options.items() if value for word in (option, value))
    return f"Then run `{shlex.join([*command, *words])}` {WRITE_UP}."
