"""The demo's repos, each in the state that earns a chip."""

import subprocess
from pathlib import Path
from typing import NamedTuple

from crook.ops.demo.forge import HOST, RUNNING, ScriptedPull

GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.invalid\n"

CART = '''\
"""The shopping cart."""

from dataclasses import dataclass, field
from decimal import Decimal

FREE_SHIPPING_FROM = Decimal("50.00")
SHIPPING = Decimal("4.90")


@dataclass
class Item:
    name: str
    price: Decimal
    quantity: int = 1


@dataclass
class Cart:
    items: list[Item] = field(default_factory=list)

    def add(self, item):
        self.items.append(item)

    def subtotal(self):
        return sum(item.price for item in self.items)

    def shipping(self):
        if self.subtotal() > FREE_SHIPPING_FROM:
            return Decimal(0)
        return SHIPPING

    def total(self):
        return self.subtotal() + self.shipping()

    def clear(self):
        self.items.clear()
'''
FIXED_CART = CART.replace("item.price for", "item.price * item.quantity for").replace(" > ", " >= ")
CART_TEST = """\
def test_quantity_counts(cart, tea):
    tea.quantity = 3
    cart.add(tea)
    assert cart.subtotal() == 3 * tea.price
"""
PAGE = """\
<!doctype html>
<meta name="viewport" content="width=device-width">
<title>{name}</title>
<body style="font: 18px system-ui; margin: 2em">
<h1>{name}</h1>
<p>A real server in one of the demo's panes sent this page.</p>
<button>Add to cart</button>
"""


FEATURE = "def first(items):\n    return items[0]\n"
PULLS = {
    "feat/search": "failed",
    "feat/wish-list": "reviewed",
    "feat/gift-cards": "ready",
    "feat/export": RUNNING,
}


class Project:
    """A work tree."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @classmethod
    def new(cls, folder: Path, files: dict[str, str]) -> "Project":
        """A new repo with one commit, pushed to a bare origin beside it."""
        project, origin = cls(folder), folder.parent / ".origins" / folder.name
        folder.mkdir()
        project.git("init", "--initial-branch=main")
        project.git("init", "--bare", str(origin))
        project.git("remote", "add", "origin", str(origin))
        project.commit({"index.html": PAGE.format(name=folder.name), **files}, "Start")
        project.git("push", "--set-upstream", "origin", "main")
        project.git("remote", "set-head", "origin", "main")
        return project

    def branch_off(self, branch: str, files: dict[str, str]) -> "Project":
        """A linked work tree, with one commit on a new branch."""
        tree = Project(self.folder.parent / "trees" / branch.partition("/")[2])
        self.git("worktree", "add", "-b", branch, str(tree.folder), "main")
        tree.commit(files, f"Begin {branch}")
        return tree

    def git(self, *arguments: str, may_fail: bool = False) -> str:
        command = ["git", "-C", str(self.folder), *arguments]
        done = subprocess.run(command, capture_output=True, check=not may_fail, timeout=30)
        return done.stdout.decode().strip()

    def write(self, files: dict[str, str]) -> None:
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)

    def commit(self, files: dict[str, str], message: str) -> None:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--message", message)


class World(NamedTuple):
    """The demo's work trees by name, and their pull requests by branch."""

    projects: dict[str, Project]
    pulls: dict[str, ScriptedPull]


def _branch_off(shop: Project) -> World:
    """Give the shop's repo a branch that conflicts, a merged one, and those with pull requests."""
    vat = {"src/shop/cart.py": CART.replace("item.price for", "item.price * VAT for")}
    trees = {
        "fix/vat": shop.branch_off("fix/vat", vat | {"TAXES.md": "VAT is 20%.\n"}),
        "fix/typo": shop.branch_off("fix/typo", {"ABOUT.md": "We sell tea.\n"}),
    }
    trees["fix/typo"].write({".env": "MADE_UP_KEY=1\n"})
    shop.git("merge", "--no-ff", "--no-edit", "fix/typo")
    shop.commit({"TAXES.md": "Prices include tax.\n"}, "Say how prices are given")
    pulls = {}
    for number, (branch, stage) in enumerate(PULLS.items(), 12):
        tree = trees[branch] = shop.branch_off(branch, {f"{branch}/feature.py": FEATURE})
        pulls[branch] = ScriptedPull(number=number, head=tree.git("rev-parse", "HEAD"), stage=stage)
    shop.git("push", "--set-upstream", "origin", "main", *PULLS)
    shop.git("remote", "set-url", "origin", f"https://{HOST}/demo/shop.git")
    return World(trees, pulls)


def make_world(home: Path) -> World:
    """Make a repo with uncommitted work and many branches, a stopped rebase, and a clean repo."""
    (home / ".gitconfig").write_text(GIT_CONFIG)
    shop = Project.new(home / "shop", {"src/shop/cart.py": CART, ".gitignore": ".env\n"})
    trees, pulls = _branch_off(shop)
    shop.git("switch", "--create", "fix/cart-total")
    shop.commit({"CHANGES.md": "The cart counts quantities.\n"}, "Note the fix")
    shop.write({"src/shop/cart.py": FIXED_CART, "tests/test_cart.py": CART_TEST})

    limits = "[limits]\nrequests_per_minute = {}\nburst = 20\n"
    api = Project.new(home / "api", {"limits.toml": limits.format(60)})
    api.git("branch", "rate-limits")
    api.commit({"limits.toml": limits.format(90)}, "Allow more requests")
    api.git("switch", "rate-limits")
    api.commit({"limits.toml": limits.format(120)}, "Double the limit")
    api.git("rebase", "main", may_fail=True)
    handbook = Project.new(home / "handbook", {})
    return World({"shop": shop, "api": api, "handbook": handbook, **trees}, pulls)
