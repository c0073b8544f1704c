"""The methods that start agents, prompt them and wait for them."""

import contextlib
import math
import re
import shlex
from collections.abc import Callable

import trio

from crook.actors.adapters.herdr.client import Refused
from crook.actors.adapters.herdr.kinds import EXECUTABLES, KINDS
from crook.actors.support.json_objects import Json
from crook.ops.host.detection import status_from_screen
from crook.ops.host.layout import Pane
from crook.ops.host.layout_methods import OK, Method
from crook.ops.host.params import Params
from crook.ops.host.session import Session

NAME = re.compile(r"[a-z][a-z0-9_-]{0,31}")
SETTLED = ("idle", "done", "blocked")
ENTER_DELAY = 0.3  # Agents take an Enter that comes with the text as part of a paste.
STALLED_AFTER = 5.0


def _target(session: Session, params: Params) -> Pane:
    """Return the pane of the agent that `target` names. A launch that has timed out is dropped."""
    target = params.required("target", str)
    pane = session.layout.agent(target)
    if pane.launch_deadline and pane.launch_deadline < trio.current_time():
        pane.launch_deadline = pane.name = None
        return session.layout.agent(target)
    return pane


def _info(session: Session, pane: Pane, kind: str = "agent_info") -> Json:
    return {"type": kind, "agent": session.layout.agent_record(pane)}


def _require_ready(pane: Pane) -> None:
    """Refuse input for an agent that is still launching, or is known only from a report."""
    if pane.launch_deadline or not pane.detected:
        raise Refused("agent_not_ready", f"agent {pane.id} is not ready for input")


async def _wait_until(pane: Pane, condition: Callable[[], bool], seconds: float) -> bool:
    """Wait for `condition`, and return False on a timeout. Refuses if the agent leaves first."""
    with trio.move_on_after(seconds):
        while not condition():
            if not pane.agent and not pane.launch_deadline:
                raise Refused("agent_not_running", "the agent is no longer running")
            pane.changed.clear()
            await pane.changed.wait()
        return True
    return False


async def _wait_for_status(pane: Pane, params: Params) -> None:
    """Wait for one of the statuses in `until`, for at most `timeout_ms`."""
    until = params.strings("until") or SETTLED
    timeout = params.optional("timeout_ms", int)
    seconds = math.inf if timeout is None else max(0, timeout) / 1000
    if not await _wait_until(pane, lambda: pane.status in until, seconds):
        raise Refused("timeout", "timed out waiting for agent status")


async def agent_list(session: Session, params: Params) -> Json:
    records = map(session.layout.agent_record, session.layout.agents())
    return {"type": "agent_list", "agents": list(records)}


async def get(session: Session, params: Params) -> Json:
    return _info(session, _target(session, params))


async def explain(session: Session, params: Params) -> Json:
    """Say what the agent's screen shows at this moment, unless the agent reports for itself."""
    pane = _target(session, params)
    screen = pane.terminal.screen
    state = pane.status if pane.reported else status_from_screen(screen.rows(), screen.title)
    seen = {"agent": pane.agent, "state": state, "skip_state_update": False}
    return {"type": "agent_explain", "explain": seen}


async def focus(session: Session, params: Params) -> Json:
    session.focus(_target(session, params))
    return await get(session, params)


async def rename(session: Session, params: Params) -> Json:
    """Give an agent a name, or with none, take its name away."""
    pane, name = _target(session, params), params.optional("name", str)
    if name is not None and not NAME.fullmatch(name):
        raise Refused("invalid_agent_name", f"invalid agent name {name}")
    if name and any(other.name == name for other in session.layout.agents() if other is not pane):
        raise Refused("agent_name_taken", f"agent name {name} is already used")
    if pane.launch_deadline:
        raise Refused("agent_launch_pending", "the agent is still starting")
    pane.name = name
    return _info(session, pane)


async def start(session: Session, params: Params) -> Json:
    """Type an agent's command into an idle shell, and reply without waiting for it."""
    name, kind = params.required("name", str), params.required("kind", str)
    pane = session.layout.panes.get(params.required("pane_id", str))
    arguments, timeout = params.strings("args"), params.optional("timeout_ms", int) or 30_000
    if not NAME.fullmatch(name):
        raise Refused("invalid_agent_name", f"invalid agent name {name}")
    if kind not in KINDS:
        raise Refused("unsupported_agent_kind", f"unsupported interactive agent kind {kind}")
    if not all(argument.isprintable() for argument in arguments):
        raise Refused("invalid_agent_argument", "agent arguments cannot hold control characters")
    if not 3000 < timeout <= 300_000:
        raise Refused("invalid_agent_timeout", "the timeout must be over 3 s and at most 300 s")
    if any(other.name == name for other in session.layout.agents()):
        raise Refused("agent_name_taken", f"agent name {name} is already used")
    if pane is None:
        raise Refused("agent_pane_not_found", "agent target pane not found")
    if pane.agent or pane.launch_deadline or pane.terminal.foreground_group() != pane.terminal.pid:
        raise Refused("agent_pane_busy", f"agent target pane {pane.id} is not an available shell")
    argv = [EXECUTABLES[kind], *arguments]
    pane.terminal.write(shlex.join(argv) + "\r")
    pane.name, pane.launch_deadline = name, trio.current_time() + timeout / 1000
    return _info(session, pane, "agent_started") | {"argv": argv}


async def wait(session: Session, params: Params) -> Json:
    pane = _target(session, params)
    await _wait_for_status(pane, params)
    return _info(session, pane)


async def prompt(session: Session, params: Params) -> Json:
    """Paste a prompt, and press Enter a moment later. With `wait`, reply once it has settled."""
    text, pane = params.required("text", str), _target(session, params)
    options = params.optional("wait", dict)
    if not text:
        raise Refused("empty_agent_prompt", "agent prompt must not be empty")
    if pane.status == "blocked":
        raise Refused("agent_blocked", f"agent {pane.id} is blocked and needs input")
    _require_ready(pane)

    async def press_enter() -> None:
        await trio.sleep(ENTER_DELAY)
        with contextlib.suppress(Refused):
            pane.terminal.write("\r")

    pane.terminal.write(pane.terminal.as_paste(text))
    session.nursery.start_soon(press_enter)
    if options is not None:
        before = pane.state_change_seq
        if not await _wait_until(pane, lambda: pane.state_change_seq != before, STALLED_AFTER):
            raise Refused("agent_prompt_stalled", "the prompt produced no change of state")
        await _wait_for_status(pane, Params(options))
    return _info(session, pane, "agent_prompted")


async def send_keys(session: Session, params: Params) -> Json:
    params.required("keys", list)
    pane = _target(session, params)
    _require_ready(pane)
    pane.terminal.write(pane.terminal.as_keys(params.strings("keys")))
    return OK


async def manifests(session: Session, params: Params) -> Json:
    origin = {"source": "crook", "source_kind": "bundled", "local_override_shadowing_remote": False}
    return {"type": "agent_manifest_status", "manifests": [{"agent": k, **origin} for k in KINDS]}


METHODS: dict[str, Method] = {
    "agent.list": agent_list,
    "agent.get": get,
    "agent.explain": explain,
    "agent.focus": focus,
    "agent.rename": rename,
    "agent.start": start,
    "agent.wait": wait,
    "agent.prompt": prompt,
    "agent.send_keys": send_keys,
    "server.agent_manifests": manifests,
}
