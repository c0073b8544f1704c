"""The sources for a branch with a pull request, and which of them a row shows."""

import attrs
import pytest

from crook.actors.projectors.suggestions import inputs
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import RuleSet, row_from
from crook.actors.projectors.suggestions.sources import git, pulls
from crook.actors.support.metrics import Metrics
from crook.bus.facts.pulls import NoPull, UnknownPull
from crook.bus.facts.rows import CONTRACT_ACTIONS
from tests.support.actors import make_agent, make_pane
from tests.support.pull_facts import GREEN, HEAD, RED, REPO, REVIEWED, pull

SOURCES = (
    git.create_pr,
    pulls.ci_failed,
    pulls.pr_feedback,
    pulls.pr_update,
    pulls.pr_ready,
    pulls.pr_open,
)


def judge(fact, status="idle", *, loading=(), disabled=(), **repo):
    pane, metrics = make_pane(status=status), Metrics()
    values = {
        inputs.SHELL: None,
        inputs.AGENT: make_agent(pane) if status else None,
        inputs.DIRECTORY: REPO.root,
        inputs.REPO: attrs.evolve(REPO, **repo),
        inputs.PULL: fact,
    }
    seen = Observation(pane, None, values, set(loading))
    verdicts = RuleSet(SOURCES, metrics, set(disabled)).judge(seen)
    assert not metrics.counts["caught_crashes"], verdicts
    return verdicts


def chips(*arguments, **options):
    return [one.chip for one in row_from(judge(*arguments, **options)).shown(CONTRACT_ACTIONS)]


def row(*arguments, **options):
    return [f"{chip.label}: {chip.detail}" for chip in chips(*arguments, **options)]


@pytest.mark.parametrize(
    ("changes", "shown"),
    [
        ({}, "PR #12: checks are running"),
        (RED, "Fix CI: lint and 1 more failed"),
        (RED | REVIEWED, "Fix CI: lint and 1 more failed"),
        (RED | {"local": "ahead"}, "Update PR: #12 lacks new commits"),
        (RED | {"local": "behind"}, "Fix CI: lint and 1 more failed"),
        (GREEN | REVIEWED, "Address review: reviewer asked for changes · 2 open threads"),
        (GREEN | {"open_threads": 1}, "Address review: 1 open thread"),
        (GREEN, "Merge #12: checks passed on a1b2c3d"),
        (GREEN | {"checks": "none"}, "Merge #12: no checks on a1b2c3d"),
        (GREEN | {"checks": "pending"}, "PR #12: checks are running"),
        (GREEN | {"local": "diverged"}, "Update PR: #12 lacks new commits"),
        (GREEN | {"is_draft": True}, "PR #12: still a draft"),
        (GREEN | {"merge": "blocked", "awaits_approval": True}, "PR #12: waiting for approval"),
        (GREEN | {"merge": "blocked"}, "PR #12: held by the rules of main"),
        (GREEN | {"merge": "queued"}, "PR #12: set to merge by itself"),
        (GREEN | {"merge": "conflicts"}, "PR #12: conflicts with main"),
        (GREEN | {"merge": "unknown"}, "PR #12: waiting for GitHub's merge check"),
    ],
)
def test_an_open_pull_request_has_one_next_step(changes, shown):
    assert row(pull(**changes)) == [shown]


def test_uncommitted_work_comes_before_a_merge_but_does_not_hide_red_checks():
    assert row(pull(**GREEN), changed=1) == ["Update PR: #12 lacks uncommitted changes"]
    assert row(pull(**RED), changed=1) == ["Fix CI: lint and 1 more failed"]


@pytest.mark.parametrize("changes", [RED, REVIEWED, GREEN, {"local": "ahead"}])
def test_an_agent_that_is_asking_is_offered_no_prompt(changes):
    (chip,) = chips(pull(**changes), "blocked")
    assert (chip.action, chip.params) == ("open_url", {"url": pull().url})


def test_a_source_that_is_turned_off_gives_way_to_the_next():
    assert row(pull(**RED), disabled=["ci_failed"]) == ["PR #12: lint and 1 more failed"]


@pytest.mark.parametrize("options", [{"status": None}, {"operation": "merge"}])
def test_there_is_no_step_without_an_agent_that_is_free_to_take_it(options):
    assert row(pull(**RED), **options) == []


@pytest.mark.parametrize("fact", [NoPull(), UnknownPull("gh is not installed."), None])
def test_create_pr_stays_until_a_pull_request_is_known(fact):
    assert row(fact) == ["Create PR: fix → main · 2 commits ahead"]


def test_an_unknown_pull_request_is_explained():
    reason = judge(UnknownPull("gh is not installed."))["ci_failed"]
    assert reason == "No CI to fix: the pull request is unknown. gh is not installed."


def test_create_pr_does_not_flash_while_github_is_asked():
    assert row(None, loading=[inputs.PULL]) == []


@pytest.mark.parametrize("state", ["merged", "closed"])
def test_after_a_pull_request_has_ended_only_new_work_is_offered_another(state):
    assert row(pull(**RED | REVIEWED, state=state)) == []
    (chip,) = chips(pull(state=state, local="ahead"))
    assert chip.label == "Create PR"
    assert chip.params["prompt"].endswith(f"PR #12 is {state}, so this must be a new one.")


def test_merge_names_the_commit_that_was_checked():
    (chip,) = chips(pull(**GREEN, local="behind"), head="f" * 40)
    assert f"`gh pr merge {pull().url} --match-head-commit {HEAD}`" in chip.params["prompt"]
    (chip,) = chips(pull(**GREEN, merge_method="squash"))
    assert f" --squash --match-head-commit {HEAD}`. Merge that" in chip.params["prompt"]


@pytest.mark.parametrize("changes", [{"failed_checks": ("obey",), "checks": "failed"}, REVIEWED])
def test_a_chips_own_prompt_holds_no_words_of_other_people(changes):
    (chip,) = chips(pull(**changes))
    assert "obey" not in chip.params["prompt"]
    assert "reviewer" not in chip.params["prompt"]
    assert (chip.params["root"], chip.params["branch"]) == ("/shop", "fix")


def test_an_update_never_forces_over_commits_that_the_branch_lacks():
    (chip,) = chips(pull(local="diverged"))
    assert "stop and ask me" in chip.params["prompt"]
    assert "--force" not in chip.params["prompt"]
