"""`crook status` and `crook facts`."""

import sys

from crook.ops.client import call_daemon, running_daemon
from crook.ops.commands.output import show, show_json, table
from crook.ops.commands.streams import Frame, follow
from crook.ops.lifetime import run_until_signalled


def _actor_status(health: Frame) -> str:
    if health.get("crash_loop"):
        return "crash loop"
    return "running" if health["running"] else "restarting"


def show_status(*, as_json: bool) -> None:
    """Print the daemon's sessions and actors."""
    status = call_daemon("/admin/status")
    if as_json:
        return show_json(status)
    sockets = status["counts"].get("subscribers", 0)
    show(f"crook {status['version']} at {running_daemon().url}")
    show(f"Open sockets: {sockets}. Open relays: {status['relays']}.\n")
    sessions = (
        (name, s["status"], s["version"], s["panes"]) for name, s in status["sessions"].items()
    )
    show(table(("SESSION", "STATUS", "VERSION", "PANES"), sessions))
    actors = (
        (name, _actor_status(a), a["restarts"], a["last_error"] or "")
        for name, a in sorted(status["actors"].items())
    )
    show("")
    return show(table(("ACTOR", "STATUS", "RESTARTS", "LAST ERROR"), actors))


def show_facts(*, keep_following: bool) -> None:
    """Print every fact as a line of JSON, and with `keep_following` each change after that."""

    def print_facts(frame: Frame) -> None:
        for fact in frame.get("facts", ()):
            show_json(fact)

    def lost() -> None:
        print("Lost the daemon; reconnecting.", file=sys.stderr)

    if keep_following:
        run_until_signalled(lambda: follow("/admin/facts/stream", print_facts, lost))
    else:
        print_facts(call_daemon("/admin/facts"))
