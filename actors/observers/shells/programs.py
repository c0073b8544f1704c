"""What a command's words say about it: which program it is, and whether it runs tests. No I/O."""

import os
import re
from collections.abc import Sequence

from crook.actors.observers.shells.syntax import ASSIGNMENT

PACKAGE_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
# On macOS, `python` from python.org, Homebrew or Apple turns into this, in its arguments too.
FRAMEWORK_PYTHON = "/Python.app/Contents/MacOS/Python"
_RUNNERS = frozenset(
    {"pytest", "py.test", "unittest", "nose", "tox", "nox", "ptw", "behave"}
    | {"jest", "vitest", "mocha", "ava", "tap", "jasmine", "karma"}
    | {"rspec", "cucumber", "phpunit", "pest", "gotestsum", "ctest", "bats", "prove"}
)
# Each runs the command that its arguments hold.
_WRAPPERS = frozenset(
    {"env", "time", "nice", "timeout", "command", "and", "or", "sudo", "xvfb-run", "caffeinate"}
    | {"npx", "pnpx", "bunx", "uvx", "corepack", "dotenv", "cross-env", "nyc"}
    | {"uv", "poetry", "pipenv", "pdm", "rye", "pixi", "conda", "bundle", "coverage"}
    | {"python", "pypy", "node", "ruby", "php", "sh", "bash", "dash", "zsh"}
)
# Each takes the name of a task or a subcommand.
_TASK_RUNNERS = PACKAGE_MANAGERS | frozenset(
    {"make", "gmake", "just", "task", "rake", "rails", "mix", "composer", "hatch", "turbo", "nx"}
    | {"go", "cargo", "deno", "dotnet", "swift", "zig", "dart", "flutter", "bazel", "meson"}
    | {"mvn", "mvnw", "gradle", "gradlew", "sbt", "stack", "cabal", "lein", "mise"}
    | {"playwright", "ng", "react-scripts", "manage", "django-admin", "artisan"}
)
_COMPILERS = frozenset({"go", "cargo", "dotnet", "swift", "zig"})  # Their `run` runs the program.
_RUNS_NEXT = frozenset({"run", "run-script", "exec", "x", "dlx", "clean"})
_TAKES_VALUE = frozenset(
    {"-C", "-f", "-F", "-W", "-X", "-u", "-n", "--prefix", "--cwd", "--dir", "--directory"}
    | {"--filter", "--workspace", "workspace", "--with", "--extra", "--group", "--python"}
    | {"--project", "--package", "--env-file", "-p", "-e", "--import", "--require"}
)
_PRINTS_TEXT = frozenset(
    {"cat", "bat", "batcat", "head", "tail", "less", "more", "grep", "rg", "sed", "awk", "glow"}
    | {"gh", "curl", "man", "tldr"}
)
_ONLY_ASKS = frozenset({"--version", "--help", "-h"})
_TEST_TASK = re.compile(r"(?:run[-_]?)?(?:tests?|nextest|spec|e2e)(?:[-_:.].*)?|.*[-_:]tests?")
_SUFFIX = re.compile(r"(?:-cli)?\.(?:[cm]?js|py|sh|rb|phar)\Z|[\d.]+\Z")


def program_name(word: str) -> str:
    """The name without its folder, version or extension, so that `yarn.js` is `yarn`."""
    return _SUFFIX.sub("", os.path.basename(word)).lower()


def prints_text(words: Sequence[str]) -> bool:
    """Whether this shows what somebody wrote, which may have commands in it."""
    if words[0] == "git":
        return not {"show", "log", "cat-file"}.isdisjoint(words)
    return program_name(words[0]) in _PRINTS_TEXT


def runs_tests(words: Sequence[str]) -> bool:
    """Whether this is a test runner, under any wrappers. `pip install pytest` is not."""
    if not _ONLY_ASKS.isdisjoint(words):
        return False
    launcher = previous = ""
    for word in words:
        takes_value = previous in _TAKES_VALUE or (previous, launcher) == ("-w", "npm")
        is_value, previous = takes_value and not word.startswith("-"), word
        if (launcher, word) == ("node", "--test"):
            return True
        if word == "run" and launcher in _COMPILERS:
            return False
        if launcher and (is_value or word in _TAKES_VALUE or _is_filler(word)):
            continue
        name = program_name(word)
        if name in _RUNNERS or _is_test_task(launcher, word):
            return True
        if name not in _WRAPPERS and name not in _TASK_RUNNERS:
            return False
        launcher = name
    return False


def _is_filler(word: str) -> bool:
    """Whether it comes between a launcher and what that runs, as an option or `run` does."""
    return word[:1] in "-+0123456789" or word in _RUNS_NEXT or bool(ASSIGNMENT.match(word))


def _is_test_task(launcher: str, word: str) -> bool:
    if (launcher, word) in (("npm", "t"), ("pnpm", "t"), ("cargo", "t"), ("make", "check")):
        return True
    if launcher in _TASK_RUNNERS or launcher in ("pdm", "pixi", "rye"):
        return _TEST_TASK.fullmatch(word) is not None
    is_script = "/" in word or "." in word  # `test` by itself is the shell's.
    return is_script and _TEST_TASK.fullmatch(program_name(word)) is not None
