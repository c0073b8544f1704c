"""Recorded screens, and small ones in the shape of Claude Code's."""

from pathlib import Path

from crook.ops.demo.agent import DASHES, RULE

FOLDER = Path(__file__).parents[1] / "fixtures/screens"
RECORDED = {path.stem: path.read_bytes().decode() for path in sorted(FOLDER.glob("*-*.*"))}


def claude_box(draft=""):
    return "\n".join([RULE, f"❯ {draft}", RULE, "  ⏸ manual mode on"])


def claude_dialog(command, cursor=1):
    labels = ("Yes", "Yes, and don't ask again for make", "No")
    menu = [f" {'❯' if n == cursor else ' '} {n}. {label}" for n, label in enumerate(labels, 1)]
    asked = [RULE, " Bash command", "", DASHES, f" {command}", DASHES, ""]
    return "\n".join(
        [*asked, " Do you want to proceed?", *menu, "", " tab to amend · esc to cancel"]
    )
