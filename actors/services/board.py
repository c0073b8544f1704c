"""What a list of panes shows of each one, from the bus. No I/O."""

from typing import NamedTuple

from crook.actors.adapters.herdr.snapshot import text
from crook.actors.services.snapshot import sessions_in_order, shown_agent
from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.bus import Bus
from crook.bus.facts.agents import Agent, AgentStatus
from crook.bus.facts.herdr import Pane
from crook.bus.facts.questions import Question

LONGEST_QUESTION = 4000  # Characters. One large plan must not hold up every other pane.


@shape
class BoardPane:
    """A pane and its agent, under the names that /snapshot has. `workspace` is that one's label.

    `question` is left out if it is long or unreadable, and /question then has it.
    """

    pane_id: str
    session: str
    workspace_id: str
    workspace: Omittable[str] = OMITTED
    tab_id: str
    terminal_id: str
    label: Omittable[str] = OMITTED
    foreground_cwd: Omittable[str] = OMITTED
    agent: Omittable[str] = OMITTED
    agent_status: AgentStatus
    state_change_seq: Omittable[int] = OMITTED
    question: Omittable[Question] = OMITTED


class Placement(NamedTuple):
    """What only Herdr's snapshot says of a pane."""

    tab_id: str
    label: str
    workspace_label: str


def placements(bus: Bus) -> dict[str, Placement]:
    """Each pane of the live sessions, by id, in Herdr's order."""
    found = {}
    for _, snapshot in sessions_in_order(bus):
        labels = {text(one, "workspace_id"): text(one, "label") for one in snapshot["workspaces"]}
        for record in snapshot["panes"]:
            workspace = labels.get(text(record, "workspace_id"), "")
            placement = Placement(text(record, "tab_id"), text(record, "label"), workspace)
            found[text(record, "pane_id")] = placement
    return found


def board_pane(bus: Bus, pane: Pane, placement: Placement) -> BoardPane:
    agent = shown_agent(bus, pane.id)
    if agent and agent.terminal_id != pane.terminal_id:
        agent = None
    return BoardPane(
        pane_id=pane.id,
        session=pane.session,
        workspace_id=pane.workspace,
        workspace=omit_empty(placement.workspace_label),
        tab_id=placement.tab_id,
        terminal_id=pane.terminal_id,
        label=omit_empty(placement.label),
        foreground_cwd=omit_empty(bus.directory_of(pane) or pane.reported_cwd),
        agent=agent.kind if agent else OMITTED,
        agent_status=agent.status if agent else "unknown",
        state_change_seq=agent.seq if agent else OMITTED,
        question=_question_of(agent),
    )


def _question_of(agent: Agent | None) -> Omittable[Question]:
    """An unreadable one is a piece of the screen, and would be sent again at each redraw."""
    question = agent.question if agent else None
    if question is None or question.kind == "unreadable" or len(repr(question)) > LONGEST_QUESTION:
        return OMITTED
    return question
