"""Whether a typed line may hold a secret, which must not get into a chip. No I/O."""

import re

_NAMED = re.compile(
    r"(?:\b\w*(?:KEY|TOKEN|SECRET|PASS|PWD|CRED|AUTH|PRIVATE|DSN|COOKIE|SALT|WEBHOOK)\w*="
    r"|(?<!\S)--?[\w-]*(?:key|token|secret|password|passwd)[= ]+)"
    # A reference such as `$KEY`, and a switch, give nothing away.
    r"(?!\"?\$[\w({]|(?:[01]|true|false|)(?:\s|\Z))",
    re.IGNORECASE,
)
_LOGIN_IN_URL = re.compile(r"://[^\s/@]+@")
_LONG_VALUE = re.compile(r"=[^\s]*?([A-Za-z0-9+]{16,})")


def may_hold_secret(line: str) -> bool:
    """Whether it sets something named as secrets are, or to a value that looks like one."""
    looks_random = any(not run.isalpha() for run in _LONG_VALUE.findall(line))
    return bool(looks_random or _NAMED.search(line) or _LOGIN_IN_URL.search(line))
