"""What an alert says. No I/O."""

import json

import attrs
import msgspec

from crook.actors.services.control.state import Blocked
from crook.actors.support.shapes import evolve
from crook.actors.support.text import one_line

MAX_BODY = 240
MAX_OPTIONS = 4
MAX_LABEL = 50


@attrs.frozen(kw_only=True)
class Notice:
    """An alert, or with no status the dismissal of one."""

    server_id: str
    server_name: str
    pane: str
    status: str = ""
    seq: int = 0
    title: str = ""
    project: str = ""
    # These three are from the agent's state, and empty if that could not be read.
    headline: str = ""
    detail: str = ""
    blocked: Blocked | None = None

    @property
    def tag(self) -> str:
        """Names the pane's notification, so that a later one replaces it."""
        return f"{self.server_id}/{self.pane}"

    def data(self) -> dict[str, str]:
        """The push message's fields: all strings, and well inside its 4 KB."""
        if not self.status:
            return {"type": "dismiss", "agent": self.pane, "server_id": self.server_id}
        options = self.blocked.options if self.blocked else []
        choices = " / ".join(
            f"{o.index}. {one_line(o.label, MAX_LABEL)}" for o in options if o.index
        )
        lead = "Needs you" if self.status == "blocked" else "Finished"
        said = " · ".join(filter(None, (self.headline, choices)))
        agent_title = one_line(self.title, 60) or self.pane
        optional = _question(self.blocked, self.detail) if self.blocked else {}
        optional["project"] = one_line(self.project, 40)
        return {
            "type": "alert",
            "agent": self.pane,
            "status": self.status,
            "state_change_seq": str(self.seq),
            "server_id": self.server_id,
            "server_name": self.server_name,
            "agent_title": agent_title,
            "title": f"{self.server_name} · {agent_title}",
            "body": one_line(f"{lead} — {said}" if said else lead, MAX_BODY),
            **{key: value for key, value in optional.items() if value},
        }


def _question(blocked: Blocked, detail: str) -> dict[str, str]:
    """The fields of an alert that let a client answer from the notification."""
    options = [
        evolve(option, label=one_line(option.label, MAX_LABEL))
        for option in blocked.options[:MAX_OPTIONS]
    ]
    return {
        "question": one_line(blocked.question, 120),
        "options": json.dumps(msgspec.to_builtins(options), ensure_ascii=False) if options else "",
        "category": blocked.category or "",
        "fingerprint": blocked.fingerprint,
        "detail": one_line(detail, 120),
    }
