"""The dialog that Claude Code 2.1.358 opens with in a linked work tree."""

from crook.actors.adapters.agents.screens.reading import read_dialog

SCREEN = f"""\
$ cd /home/dev/.herdr/worktrees/shop/fix-vat && claude

{"─" * 100}
 Trust this repository?

 /home/dev/shop
 Opened from /home/dev/.herdr/worktrees/shop/fix-vat

 Files here can run code without asking.

 ❯ No, exit
   Yes, I trust this repository

 enter to confirm · esc to cancel
"""


def test_trust_in_a_work_trees_repo_can_be_given_from_the_phone():
    dialog = read_dialog(SCREEN, "claude")
    assert (dialog.title, dialog.body.splitlines()[0]) == (
        "Trust this repository?",
        "/home/dev/shop",
    )
    assert [item.effect for item in dialog.items] == ["decline", "grant"]
