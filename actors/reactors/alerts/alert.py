"""What an alert says. No I/O."""

import json

import attrs

from crook.actors.support.json_objects import Json
from crook.actors.support.text import one_line

MAX_BODY = 240
MAX_OPTIONS = 4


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
    state: Json = attrs.Factory(dict)  # As /agent-state gives it. Empty if it could not be read.

    @property
    def tag(self) -> str:
        return f"{self.server_id}/{self.pane}"

    def data(self) -> dict[str, str]:
        """All strings, and well inside a push message's 4 KB."""
        if not self.status:
            return {"type": "dismiss", "agent": self.pane, "server_id": self.server_id}
        blocked = self.state.get("blocked", {})
        options = [o | {"label": one_line(o["label"], 50)} for o in blocked.get("options", ())]
        choices = " / ".join(f"{o['index']}. {o['label']}" for o in options if o["index"])
        lead = "Needs you" if self.status == "blocked" else "Finished"
        said = " · ".join(filter(None, (self.state.get("headline"), choices)))
        agent_title = one_line(self.title, 60) or self.pane
        optional = {
            "question": one_line(blocked.get("question", ""), 120),
            "options": json.dumps(options[:MAX_OPTIONS], ensure_ascii=False) if options else "",
            "category": blocked.get("category", ""),
            "fingerprint": blocked.get("fingerprint", ""),
            "detail": one_line(self.state.get("detail", ""), 120) if blocked else "",
            "project": one_line(self.project, 40),
        }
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
