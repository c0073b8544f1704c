"""The options of the agents whose command lines crook can take apart, from their own help."""

import enum
from collections.abc import Mapping
from typing import NamedTuple

import attrs


class Takes(enum.Enum):
    """Which of the words after an option are its values."""

    NOTHING = enum.auto()
    ONE = enum.auto()
    MAYBE_ONE = enum.auto()  # The next word, unless that is an option.
    MANY = enum.auto()  # Every word up to the next option.


class Fate(enum.Enum):
    """What a restart does with an option."""

    KEEP = enum.auto()
    DROP = enum.auto()  # It chose the conversation, made something once, or was part of the prompt.
    KEEP_IF_NAMED = enum.auto()  # Given again without its value, it would make another.
    REFUSE = enum.auto()  # The agent is not an ordinary local one.


class Option(NamedTuple):
    """One option of an agent's."""

    takes: Takes
    fate: Fate


@attrs.frozen(kw_only=True)
class Syntax:
    """One kind's command line."""

    options: Mapping[str, Option]
    resume: str  # The option or subcommand that goes before a conversation's id.
    other_commands: tuple[str, ...] = ()
    takes_prompt: bool = True  # Its positional word is a prompt. Otherwise that is a directory.


def _options(
    fate: Fate, *, nothing: str = "", one: str = "", maybe_one: str = "", many: str = ""
) -> dict[str, Option]:
    names = {Takes.NOTHING: nothing, Takes.ONE: one, Takes.MAYBE_ONE: maybe_one, Takes.MANY: many}
    return {name: Option(takes, fate) for takes, some in names.items() for name in some.split()}


CLAUDE = Syntax(
    options=_options(
        Fate.KEEP,
        nothing="""--allow-dangerously-skip-permissions --ax-screen-reader --bare --brief --chrome
            --dangerously-skip-permissions --disable-slash-commands --ide --no-chrome --restricted
            --exclude-dynamic-system-prompt-sections --safe-mode --strict-mcp-config --verbose""",
        one="""--agent --agents --append-system-prompt --append-system-prompt-file --autocompact
            --debug-file --effort --fallback-model --model -n --name --permission-mode --plugin-dir
            --plugin-url --remote-control-session-name-prefix --setting-sources --settings
            --system-prompt --system-prompt-file --system-prompt-snapshot""",
        maybe_one="-d --debug --prompt-suggestions --remote-control",
        many="""--add-dir --allowedTools --allowed-tools --betas --disallowedTools
            --disallowed-tools --mcp-config --tools""",
    )
    | _options(
        Fate.DROP,
        nothing="-c --continue --fork-session --tmux",
        one="--session-id",
        maybe_one="--from-pr -r --resume --teleport",
        many="--file",
    )
    | _options(Fate.KEEP_IF_NAMED, maybe_one="-w --worktree")
    | _options(Fate.REFUSE, nothing="-p --print --bg --background --cloud --desktop --environment"),
    resume="--resume",
    other_commands=("agents", "attach", "auth", "doctor", "mcp", "setup-token", "ultrareview"),
)
CODEX = Syntax(
    options=_options(
        Fate.KEEP,
        nothing="""--approve-for-me --dangerously-bypass-approvals-and-sandbox --yolo --full-auto
            --dangerously-bypass-hook-trust --no-alt-screen --no-daemon --oss --search
            --strict-config""",
        one="""--add-dir -a --ask-for-approval -C --cd -c --config --disable --enable -m --model
            --local-provider -p --profile --remote --remote-auth-token-env -s --sandbox""",
    )
    | _options(Fate.DROP, nothing="--all --include-non-interactive --last", many="-i --image")
    | _options(Fate.KEEP_IF_NAMED, nothing="--worktree")
    | _options(Fate.REFUSE, nothing="--cloud --env"),
    resume="resume",
    other_commands=("agents", "app-server", "e", "exec", "login", "mcp", "review", "sandbox"),
)
OPENCODE = Syntax(
    options=_options(
        Fate.KEEP,
        nothing="--auto --mdns --print-logs --pure",
        one="--agent --hostname --log-level --mdns-domain -m --model --port",
        many="--cors",
    )
    | _options(Fate.DROP, nothing="-c --continue --fork", one="--prompt -s --session"),
    resume="--session",
    other_commands=("acp", "attach", "auth", "pr", "run", "serve", "web"),
    takes_prompt=False,
)
SYNTAXES = {"claude": CLAUDE, "codex": CODEX, "opencode": OPENCODE}
