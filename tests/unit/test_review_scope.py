"""Which directories count as a review's project."""

import pytest

from crook.actors.reactors.reviews.targets import is_within


@pytest.mark.parametrize("dotfiles", [False, True])
def test_a_project_outside_git_holds_its_own_folders_even_under_a_repo_of_dotfiles(home, dotfiles):
    for folder in ["plain/web", "plain/clone/.git", "other", *[".git"] * dotfiles]:
        (home / folder).mkdir(parents=True)
    scope = str((home / "plain").resolve())
    folders = ["plain", "plain/web", "plain/clone", "other", "."]
    assert [one for one in folders if is_within(str(home / one), scope)] == ["plain", "plain/web"]
