"""As much of Herdr as the actors that type need: it answers from the bus, and notes the input."""

import trio

from crook.actors.support.errors import UnknownPane


class TypingHerdr:
    """Stands in for HerdrSessions, and for the clients that it hands out."""

    def __init__(self, rig):
        self.rig, self.screen, self.pasted, self.pressed = rig, "", [], []
        rig.answer_looks_at_agents()

    async def find_pane(self, pane_id):
        if (pane := self.rig.bus.panes.get(pane_id)) is None:
            raise UnknownPane(f"There is no pane {pane_id!r}.")
        return pane

    async def client(self, session):
        return self

    async def refresh(self, session):
        await trio.lowlevel.checkpoint()

    async def call(self, method, params, within):
        await trio.lowlevel.checkpoint()
        if method == "pane.send_input":
            self.pasted.append(params["text"])
        elif method == "pane.send_text":
            self.pressed.append(params["text"])
        elif method == "pane.send_keys":
            self.pressed += params["keys"]
        return {"explain": {}, "read": {"text": self.screen}}
