"""The command that starts an agent again."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest

from crook.actors.services.control.command_lines import CannotRestart, arguments_for_restart
from crook.actors.services.control.quoting import command_line
from crook.actors.support.errors import Invalid


def again(command, conversation=""):
    kind, *old = shlex.split(command)
    return shlex.join([kind, *arguments_for_restart(kind, old, conversation)])


@pytest.mark.parametrize(
    "command",
    [
        "claude",
        "claude --model opus --permission-mode=plan --dangerously-skip-permissions",
        "claude --append-system-prompt '- be brief' --debug hooks --verbose",
        "claude --allowedTools 'Bash(git *)' Edit --add-dir ../a ../b",
        "claude --tools '' --verbose",
        "claude --newer-flag --newer=value",
        "codex -c model=o3 -p work -mgpt-5.5 -s=read-only --no-daemon -C sub",
        "opencode ../shop --model a/b",
        "gemini --yolo --model=flash",
    ],
)
def test_flags_are_kept(command):
    assert again(command) == command


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("claude 'drop the table'", "claude"),
        ("claude deploy --model opus", "claude --model opus"),
        ("claude --verbose deploy", "claude --verbose"),
        ("claude --model=opus deploy", "claude --model=opus"),
        ("claude --add-dir=../a deploy", "claude --add-dir=../a"),
        ("claude --add-dir ../a -- --deploy now", "claude --add-dir ../a"),
        ("claude -c deploy", "claude"),
        ("claude -cd", "claude -d"),
        ("claude --resume 12ab --fork-session deploy --verbose", "claude --verbose"),
        ("claude -r --model opus", "claude --model opus"),
        ("claude -r12ab --session-id 34cd -w feature --tmux=classic", "claude -w feature"),
        ("codex --search deploy", "codex --search"),
        ("codex -m o3 resume 12ab deploy --no-daemon", "codex -m o3 --no-daemon"),
        ("codex resume --last", "codex"),
        ("codex fork --all", "codex"),
        ("codex -i a.png b.png -m o3 deploy", "codex -m o3"),
        ("opencode --prompt deploy -s ses_1 --fork -c --agent plan", "opencode --agent plan"),
    ],
)
def test_prompts_and_choices_of_conversation_are_dropped(command, expected):
    assert again(command) == expected


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("claude --resume old --add-dir a", "claude --resume new --add-dir a"),
        ("codex -m o3 resume old deploy", "codex resume new -m o3"),
        ("opencode -c ../shop", "opencode --session new ../shop"),
    ],
)
def test_it_resumes_the_present_conversation(command, expected):
    assert again(command, "new") == expected


@pytest.mark.parametrize(
    ("command", "conversation"),
    [
        ("claude --newer-flag deploy", ""),
        ("claude --resume-at=12ab", ""),
        ("claude '- deploy it'", ""),
        ("claude -p deploy", ""),
        ("claude -cp deploy", ""),
        ("claude attach 12ab", ""),
        ("claude --tools", ""),
        ("claude", "--dangerously-skip-permissions"),
        ("codex exec deploy", ""),
        ("codex --cloud", ""),
        ("codex --worktree", ""),
        ("claude -w --verbose", ""),
        ("opencode run deploy", ""),
        ("opencode -- deploy", ""),
        ("gemini deploy", ""),
        ("gemini -- deploy", ""),
        ("gemini --model flash", ""),
        ("gemini --prompt-interactive=deploy", ""),
        ("gemini -ideploy", ""),
        ("gemini", "12ab"),
    ],
)
def test_what_is_unclear_is_refused(command, conversation):
    with pytest.raises(CannotRestart, match="left running"):
        again(command, conversation)


@pytest.mark.parametrize("shell", list(filter(shutil.which, ["sh", "bash", "zsh", "fish"])))
def test_a_shell_reads_back_each_word(shell):
    words = ["", "a b", "it's", "'", "\\", "a\\\\b\\'", '{"a": [1,2]}', "$HOME `id` $(id)", "!!"]
    words += ["=ls", "~", "a=~", "%self", "*", "#", "é ✓", "a;b|c&", "^x", "--x=y"]
    echo = [sys.executable, "-ISc", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    line = command_line([*echo, *words], shell, skip_aliases=True)
    assert json.loads(subprocess.check_output([shell, "-c", line])) == words


@pytest.mark.parametrize(
    ("word", "shell"),
    [("a\nb", "bash"), ("\x1b[201~", "zsh"), ("\udcff", "bash"), ("a" * 5000, "sh"), ("a b", "nu")],
    ids=["line", "escape", "bytes", "long", "shell"],
)
def test_a_word_that_cannot_be_typed_is_refused(word, shell):
    assert command_line(["claude", "--model=opus"], shell) == "claude --model=opus"
    with pytest.raises(Invalid):
        command_line(["claude", word], shell)
