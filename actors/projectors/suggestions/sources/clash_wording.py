"""What the two warnings of a conflict say, to the person and to the agent."""

import os
import shlex
from collections.abc import Sequence

from crook.actors.projectors.suggestions.sources.pull_prompts import (
    STAY,
    as_line,
    catch_up,
    push_command,
)
from crook.actors.support.text import one_line
from crook.bus.facts.clashes import BaseMerge, Clash
from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull

MAX_NAME = 200
IN_DETAIL, IN_PROMPT, IN_NOTE = 2, 5, 20  # How many files each names.
MAX_TREES_IN_NOTE = 10


def _listed(names: Sequence[str], total: int) -> str:
    """The names on one line, with a count of those that were left out."""
    more = f" and {total - len(names)} more" if total > len(names) else ""
    return as_line(", ".join(names)) + more


def files_detail(files: Sequence[str]) -> str:
    """The files, short enough for a chip."""
    names = [one_line(os.path.basename(path), MAX_NAME) for path in files[:IN_DETAIL]]
    return _listed(names, len(files))


def _files_in_note(files: Sequence[str]) -> str:
    return _listed([one_line(path, MAX_NAME) for path in files[:IN_NOTE]], len(files))


def tree_name(clash: Clash) -> str:
    return as_line(clash.branch or os.path.basename(clash.root))


def overlap_note(clashes: Sequence[Clash]) -> str:
    """A paragraph for each other tree, and then what follows."""
    paragraphs = [
        f"Conflicts with {tree_name(clash)} in {_files_in_note(clash.files)}. "
        f"Its work tree is {as_line(clash.root)}."
        for clash in clashes[:MAX_TREES_IN_NOTE]
    ]
    if rest := clashes[MAX_TREES_IN_NOTE:]:
        paragraphs.append(f"It also clashes with {', '.join(map(tree_name, rest))}.")
    ending = "Uncommitted changes count. The work that is merged later will have to resolve this."
    return "\n\n".join([*paragraphs, ending])


def base_note(merge: BaseMerge) -> str:
    return f"Merging {merge.base} would conflict in {_files_in_note(merge.files)}."


def update_prompt(repo: Repo, merge: BaseMerge, pull: Pull | None) -> str:
    """The prompt to merge the base. With an open pull request, it asks for a push too.

    It is one line, because an agent without bracketed paste submits at a newline.
    """
    quoted = [shlex.quote(path[:MAX_NAME]) for path in merge.files[:IN_PROMPT]]
    sentences = [
        f"Update the branch {shlex.quote(repo.branch)} from {shlex.quote(merge.base)}.",
        "First commit all pending work." if repo.changed else "",
        catch_up(pull) if pull else "",
        _merge_sentence(merge),
        f"Expect conflicts in {_listed(quoted, len(merge.files))}." if quoted else "",
        "Resolve any conflicts so that what both sides meant is kept, run the tests, and commit.",
        f"Then push with `{push_command(repo)}`." if pull else "Do not push.",
        STAY,
    ]
    return as_line(*sentences)


def _merge_sentence(merge: BaseMerge) -> str:
    """Refs are named in full, as git prefers a tag to a branch of the same name.

    The fetch says where to store the branch, which a single-branch clone would not do by itself.
    `--ff` is git's default, and overrides `merge.ff=only`.
    """
    command = _git("merge", "--ff", "--no-edit", operands=[merge.ref or "FETCH_HEAD"])
    if not merge.remote:
        return f"Run `{command}`."
    refspec = f"+refs/heads/{merge.base}" + (merge.ref and f":{merge.ref}")
    return f"Run `{_git('fetch', operands=[merge.remote, refspec])}`, then `{command}`."


def _git(*words: str, operands: Sequence[str]) -> str:
    end_of_options = ["--"] if any(word.startswith("-") for word in operands) else []
    return shlex.join(["git", *words, *end_of_options, *operands])
