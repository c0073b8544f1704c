"""Linked work trees, at each stage of their lives."""

from tests.support.repos import commit, git


def add_tree(repo, branch="fix", *start):
    tree = repo.with_name(f"{repo.name}-{branch}")
    git(repo, "worktree", "add", "--quiet", "-b", branch, tree, *start)
    return tree


def squash(repo, branch="fix"):
    git(repo, "merge", "--squash", branch)
    git(repo, "commit", "--quiet", "--message", "Squashed")


def merged_tree(repo, branch="fix"):
    """A tree whose one commit is squashed into the local main. It ignores the usual things."""
    (repo / ".git/info/exclude").write_text(".env\nnode_modules/\nscratch/\n*.pyc\n*.log\n")
    tree = add_tree(repo, branch)
    commit(tree, {f"{branch}.txt": "fixed\n"}, "Round the VAT")
    squash(repo, branch)
    return tree


def write(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("content\n")
