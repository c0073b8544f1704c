"""The demo's repos, each in the state that earns a chip."""

import subprocess
from pathlib import Path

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


class Project:
    """A new repo with one commit, pushed to a bare origin beside it."""

    def __init__(self, folder: Path, files: dict[str, str]) -> None:
        self.folder = folder
        origin = folder.parent / ".origins" / folder.name
        folder.mkdir()
        self.git("init", "--initial-branch=main")
        self.git("init", "--bare", str(origin))
        self.git("remote", "add", "origin", str(origin))
        self.commit({"index.html": PAGE.format(name=folder.name), **files}, "Start")
        self.git("push", "--set-upstream", "origin", "main")
        self.git("remote", "set-head", "origin", "main")

    def git(self, *arguments: str, may_fail: bool = False) -> None:
        command = ["git", "-C", str(self.folder), *arguments]
        subprocess.run(command, capture_output=True, check=not may_fail, timeout=30)

    def write(self, files: dict[str, str]) -> None:
        for name, content in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(content)

    def commit(self, files: dict[str, str], message: str) -> None:
        self.write(files)
        self.git("add", "--all")
        self.git("commit", "--message", message)


def make_projects(home: Path) -> dict[str, Project]:
    """Make a repo with uncommitted work, one in a stopped rebase, and a clean one."""
    (home / ".gitconfig").write_text(GIT_CONFIG)
    shop = Project(home / "shop", {"src/shop/cart.py": CART})
    shop.git("switch", "--create", "fix/cart-total")
    shop.commit({"CHANGES.md": "The cart counts quantities.\n"}, "Note the fix")
    shop.write({"src/shop/cart.py": FIXED_CART, "tests/test_cart.py": CART_TEST})

    limits = "[limits]\nrequests_per_minute = {}\nburst = 20\n"
    api = Project(home / "api", {"limits.toml": limits.format(60)})
    api.git("branch", "rate-limits")
    api.commit({"limits.toml": limits.format(90)}, "Allow more requests")
    api.git("switch", "rate-limits")
    api.commit({"limits.toml": limits.format(120)}, "Double the limit")
    api.git("rebase", "main", may_fail=True)
    return {"shop": shop, "api": api, "handbook": Project(home / "handbook", {})}
