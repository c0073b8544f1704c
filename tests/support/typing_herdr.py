"""As much of Herdr as the actors that type need: it answers from the bus, and notes the input."""

import trio

from crook.actors.adapters.herdr.client import Refused
from crook.actors.support.errors import UnknownPane


class TypingHerdr:
    """Stands in for HerdrSessions, and for the clients that it hands out."""

    def __init__(self, bus):
        self._bus, self.screen, self.pasted, self.pressed = bus, "", [], []

    async def find_pane(self, pane_id):
        if (pane := self._bus.panes.get(pane_id)) is None:
            raise UnknownPane(f"There is no pane {pane_id!r}.")
        return pane

    async def client(self, session):
        return self

    async def refresh(self, session):
        await trio.lowlevel.checkpoint()

    async def call(self, method, params, within):
        await trio.lowlevel.checkpoint()
        pane = self._bus.panes.get(params.get("target") or params["pane_id"])
        match method:
            case "agent.get" if pane and pane.listed:
                return {"agent": {"agent": pane.listed.kind, "agent_status": pane.listed.status}}
            case "agent.get":
                raise Refused("agent_not_found", "")
            case "pane.send_input":
                self.pasted.append(params["text"])
            case "pane.send_keys":
                self.pressed += params["keys"]
        return {
            "explain": {},
            "read": {"text": self.screen},
            "process_info": {"shell_pid": 1, "foreground_process_group_id": 2},
        }
