"""`crook doctor`: each check, and for each failure its fix."""

import sys
from collections.abc import Iterator

from crook.ops.checks import programs, repos
from crook.ops.checks.daemon import check_daemon
from crook.ops.checks.finding import BROKEN, NOTE, OK, Finding
from crook.ops.checks.reach import check_phones
from crook.ops.client import call_daemon
from crook.ops.daemon.certificates import server_context
from crook.ops.daemon.settings import Settings, load_settings
from crook.ops.daemon.state import find_daemon
from crook.ops.errors import UserError
from crook.ops.folders import Folders

CORRECT_IT = "Correct that setting. docs/settings.md lists them all."


def findings() -> Iterator[Finding]:
    """Run every check, in the order in which they are printed."""
    folders, settings = Folders.find(), Settings()
    try:
        settings = load_settings(folders.config_file)
        if settings.tls_cert:
            server_context(settings.tls_cert, settings.tls_key)
        yield from (Finding(BROKEN, sentence, CORRECT_IT) for sentence in settings.ignored)
        if not settings.ignored:
            exists = folders.config_file.exists()
            yield Finding(OK, f"{folders.config_file} {'is valid' if exists else 'is not needed'}.")
    except UserError as error:
        yield Finding(BROKEN, str(error), CORRECT_IT)
    yield programs.check_git()
    yield from repos.check_base_branches(settings)
    yield from repos.check_setups(settings)
    yield from programs.check_gh(settings)
    yield from programs.check_herdr(settings)
    yield repos.check_watching(settings)
    yield from programs.check_hooks(folders)
    status, url = None, settings.public_url
    try:
        if find_daemon(folders):
            status, url = call_daemon("/admin/status"), call_daemon("/info").get("public_url", url)
            yield from check_daemon(status, settings)
        else:
            yield Finding(NOTE, "crook is not running.", "Run `crook setup`, or `crook serve`.")
    except UserError as error:
        yield Finding(BROKEN, str(error), "Restart it, and read its log.")
    yield from check_phones(settings, status, url)


def run() -> None:
    """Print the findings, and exit with status 1 if anything is broken."""
    broken = False
    for finding in findings():
        finding.show()
        broken |= finding.level == BROKEN
    if broken:
        sys.exit(1)
