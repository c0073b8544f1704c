"""Whether a command may hold a secret, which must not get into a chip or a list. No I/O."""

import re

from crook.actors.support.text import one_line

_NAMED = re.compile(
    r"(?:\b\w*(?:KEY|TOKEN|SECRET|PASS|PWD|CRED|AUTH|PRIVATE|DSN|COOKIE|SALT|WEBHOOK)\w*="
    r"|(?<!\S)--?[\w-]*(?:key|token|secret|password|passwd)[= ]+)"
    # A reference such as `$KEY`, and a switch, give nothing away.
    r"(?!\"?\$[\w({]|(?:[01]|true|false|)(?:\s|\Z))",
    re.IGNORECASE,
)
_LOGIN_IN_URL = re.compile(r"://[^\s/@]+@")
_LONG_VALUE = re.compile(r"=[^\s]*?([A-Za-z0-9+]{16,})")
_HEADER = re.compile(r"\b(?:authorization|cookie|[\w-]*(?:key|token)): *[^\s$]", re.IGNORECASE)
# Up to the next command. After a quote, that may be anywhere.
_ARGUMENTS = r""" (?:[^&|;'"\\]*(?:['"\\].*)? )?"""
_SHORT_OPTION = re.compile(
    r"(?<!\S)(?:-u|--user)[= ]*['\"]?[^\s:$]*[^\s:$\d][^\s:]*:[^\s$]"  # Not `-u 1000:1000`.
    rf"|\b(?:mysql|mariadb)\w*{_ARGUMENTS}-p(?!\d+:\d)[^\s$]"  # Not Docker's ports.
    rf"|\b(?:sshpass|(?<!-k )(?<!go test )(?:login|mongo\w*)){_ARGUMENTS}-p *(?!\d+:\d)[^\s$]"
    r"|(?<!\S)-[\w-]+ pass:\S"  # OpenSSL's.
    rf"|\bredis-cli{_ARGUMENTS}-a *[^\s$]"
)
_KNOWN_TOKEN = re.compile(
    r"\b(?:[sr]k[-_]|gh[opsu]_|github_pat_|glpat-|xox\w-|AKIA|AIza|eyJ|hf_|npm_)"
    r"(?=[\w-]*[\dA-Z])[\w-]{16,}"
)
_KEY_IN_PATH = re.compile(
    r"://(?!(?:localhost|127\.0\.0\.1)[:/])"  # There it is a record's id.
    r"\S*/(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{20,36}(?![\w.-])"
)
_SIGNS = _NAMED, _LOGIN_IN_URL, _KEY_IN_PATH, _HEADER, _SHORT_OPTION, _KNOWN_TOKEN
_LEADING_VARIABLES = re.compile(r"""\A(?:\w+=(?:"[^"]*"|'[^']*'|[^\s"'])*\s+)+""")
MAX_READ = 400


def may_hold_secret(line: str) -> bool:
    """Whether it sets something named as secrets are, or has a value that looks like one."""
    looks_random = any(not run.isalpha() for run in _LONG_VALUE.findall(line))
    return looks_random or any(sign.search(line) for sign in _SIGNS)


def shown_command(line: str, limit: int) -> str:
    """A command for display: on one line, and cut short before the first word that may be secret.

    The variables that are set at its front are left out.
    """
    words = _LEADING_VARIABLES.sub("", line[:MAX_READ].strip()).split()
    shown = ""
    for word in words:
        if may_hold_secret(longer := f"{shown} {word}".lstrip()):
            return one_line(f"{shown} …", limit) if shown else ""
        shown = longer
        if len(shown) > limit:
            break
    return one_line(shown, limit)
