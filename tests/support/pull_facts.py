"""A branch and its pull request, as facts."""

import attrs

from crook.bus.facts.git import Repo
from crook.bus.facts.pulls import Pull, PullKey

HEAD = "a1b2c3d" + "0" * 33
KEY = PullKey("/shop", "fix")
REPO = Repo(
    root="/shop",
    name="shop",
    branch="fix",
    head=HEAD,
    remote="origin",
    refspec="fix",
    is_pushed=True,
    forge="github",
    default_branch="main",
    ahead=2,
    changed=0,
)
RUNNING = Pull(
    host="github.com",
    repo="acme/shop",
    number=12,
    url="https://github.com/acme/shop/pull/12",
    state="open",
    base="main",
    head=HEAD,
    local_head=HEAD,
    checks="pending",
    merge="blocked",
)
RED = {"checks": "failed", "failed_checks": ("lint", "test")}
GREEN = {"checks": "passed", "merge": "ready"}
REVIEWED = {"changes_requested_by": ("reviewer",), "open_threads": 2, "feedback_at": "2026-01-02"}


def pull(**changes):
    """One whose checks are running, unless the changes say otherwise."""
    return attrs.evolve(RUNNING, **changes)
