"""What an alert says. No I/O."""

import json
from collections.abc import Callable
from typing import Literal

import attrs
import msgspec

from crook.actors.adapters.agents.screens.menus import effect_of
from crook.actors.services.control.one_key import Choice
from crook.actors.services.control.state import Blocked
from crook.actors.support.shapes import OMITTED, Omittable, evolve, omit_empty, shape
from crook.actors.support.text import one_line, shortened
from crook.bus.facts.questions import Question

MAX_BODY = 240
MAX_OPTIONS = 4
MAX_LABEL = 50
MAX_DETAIL = 120
MAX_SERVER_NAME = 100
DECLINING_KEY = "esc"
TEST_PANE = "test-agent"  # What a test alert names, as in gothalo.


@shape
class PushMessage:
    """What a push carries: an alert, or the dismissal of the last one for the pane in `agent`.

    FCM takes only strings, so `options` is a JSON array of choices inside one. `approvable` is
    "1" if `detail` is the whole command and approving allows just that. Offer Approve only then.
    With `pull`, it is about that pull request, and leaves the agent's own alert as it is. `news`
    is then the kind of the chip that deals with it. `count` is the inbox's, for the app's icon.
    Only a Web Push has it. One for Safari may have the keys of a Declarative Web Push too.
    """

    type: Literal["alert", "dismiss"]
    agent: str
    server_id: str
    server_name: Omittable[str] = OMITTED
    status: Omittable[str] = OMITTED
    state_change_seq: Omittable[str] = OMITTED
    agent_title: Omittable[str] = OMITTED
    title: Omittable[str] = OMITTED
    body: Omittable[str] = OMITTED
    project: Omittable[str] = OMITTED
    question: Omittable[str] = OMITTED
    options: Omittable[str] = OMITTED
    category: Omittable[str] = OMITTED
    fingerprint: Omittable[str] = OMITTED
    detail: Omittable[str] = OMITTED
    approvable: Omittable[str] = OMITTED
    pull: Omittable[str] = OMITTED
    news: Omittable[str] = OMITTED
    count: Omittable[str] = OMITTED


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
    # These four are from the agent's state, and empty if that could not be read.
    headline: str = ""
    detail: str = ""
    blocked: Blocked | None = None
    question: Question | None = None
    pull: int = 0  # Set if it is about a pull request. The headline is then the whole text.
    news: str = ""
    # Asked before each try, since an outage may hold a notice up. None means unknown just now.
    is_true: Callable[[], bool | None] = attrs.field(default=lambda: True, eq=False, repr=False)

    @property
    def tag(self) -> str:
        """Names the pane's notification, so that a later one replaces it."""
        return f"{self.server_id}/{self.pane}" + (f"#{self.pull}" if self.pull else "")

    def short_server_name(self, share: float = 1.0) -> str:
        return shortened(self.server_name, int(MAX_SERVER_NAME * share))

    def data(self, share: float = 1.0) -> dict[str, str]:
        """The push message as JSON, all strings. Each text is cut to this share of its limit.

        A command that can be approved is never cut.
        """
        fields: dict[str, str] = msgspec.to_builtins(self._message(share))
        return fields

    def _message(self, share: float) -> PushMessage:
        def cut(words: str, limit: int) -> str:
            return one_line(words, int(limit * share))

        pull = str(self.pull) if self.pull else OMITTED
        if not self.status:
            return PushMessage(type="dismiss", agent=self.pane, server_id=self.server_id, pull=pull)
        blocked = self.blocked
        options = [
            evolve(option, label=cut(option.label, MAX_LABEL))
            for option in (blocked.options if blocked else ())
        ]
        choices = " / ".join(
            f"{option.index}. {option.label}" for option in options if option.index
        )
        offered = _safe_to_reject(options)
        command = self._whole_command()
        lead = "Needs you" if self.status == "blocked" else "" if self.pull else "Finished"
        said = " · ".join(filter(None, (self.headline, choices)))
        server_name, agent_title = self.short_server_name(share), cut(self.title, 60) or self.pane
        return PushMessage(
            type="alert",
            agent=self.pane,
            server_id=self.server_id,
            server_name=server_name,
            status=self.status,
            state_change_seq=str(self.seq),
            agent_title=agent_title,
            title=f"{server_name} · {agent_title}",
            body=cut(" — ".join(filter(None, (lead, said))), MAX_BODY),
            project=omit_empty(cut(self.project, 40)),
            question=omit_empty(cut(blocked.question, 120)) if blocked else OMITTED,
            options=json.dumps(msgspec.to_builtins(offered), ensure_ascii=False)
            if offered
            else OMITTED,
            category=(blocked.category or OMITTED) if blocked else OMITTED,
            fingerprint=omit_empty(blocked.fingerprint) if blocked else OMITTED,
            detail=omit_empty(command or cut(self.detail, MAX_DETAIL)) if blocked else OMITTED,
            approvable="1" if command and self._enter_allows_once() else OMITTED,
            pull=pull,
            news=omit_empty(self.news),
        )

    def _whole_command(self) -> str:
        """The command that is asked about, if an alert can show it exactly as it is."""
        if self.question is None or self.question.kind != "command":
            return ""
        command = self.question.body.strip()
        is_exact = command.isprintable() and one_line(command, MAX_DETAIL) == command
        return command if is_exact else ""

    def _enter_allows_once(self) -> bool:
        """Whether the question's own dialog is on the screen, and set to allow it just once."""
        options = self.blocked.options if self.blocked else []
        effects = [effect_of(option.label) for option in options if option.selected]
        return effects == ["allow"]


def _safe_to_reject(options: list[Choice]) -> list[Choice]:
    """The options that fit in an alert, chosen so that Reject in gothalo's app cannot say yes.

    It takes the first with a key, or else the first that is not selected.
    """
    declining = next((option for option in options if option.key == DECLINING_KEY), None)
    others = [option for option in options if not option.key]
    if declining is None:
        return [option for option in others if option.selected]
    kept = [*others[: MAX_OPTIONS - 1], declining]
    return [option for option in options if option in kept]
