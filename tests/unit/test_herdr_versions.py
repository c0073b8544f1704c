"""What crook does the same on Herdr 0.8 and 0.9, against a scripted server."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest
import trio
import trio.testing

from crook.actors.adapters.herdr import ids
from crook.actors.adapters.herdr.client import HerdrClient, LineRefused, Refused
from crook.actors.adapters.herdr.program import WrongVersion, find_programs
from crook.actors.services.control import agents, launching, passthrough
from crook.actors.services.control.panes import PaneHandle
from crook.actors.services.terminals.stream import Frames
from crook.actors.support.errors import Conflict
from crook.ops.checks import programs
from crook.ops.daemon.settings import Settings
from tests.support import schema
from tests.support.actors import make_pane
from tests.support.fake_herdr import LINE_TOO_LONG, FakeHerdr

FRAME = '{"type":"terminal.frame","bytes":"aGk="}'


@pytest.fixture
async def fake(home, nursery):
    return await FakeHerdr(home / "herdr.sock", nursery).start()


def frames_of(*lines):
    output = trio.testing.MemoryReceiveStream()
    output.put_data("".join(f"{line}\n" for line in lines).encode())
    output.put_eof()
    return Frames(output, "lab")


@pytest.mark.parametrize(
    ("complaint", "fix"),
    [
        ('{"id":"cli","error":{"code":"protocol_mismatch","message":""}}', "session stop lab"),
        ('{"type":"terminal.closed","reason":"protocol_mismatch"}', "session stop lab"),
        ("herdr: client version 22 is newer than server version 20", "session stop lab"),
        ("herdr: client version 20 is older than server version 22", "Update it"),
    ],
)
async def test_a_program_of_another_version_is_told_from_any_other_failure(complaint, fix):
    with pytest.raises(WrongVersion, match=fix):
        await frames_of(complaint).next()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can run a file that was replaced")
@pytest.mark.parametrize("name", ["herdr", "socat"])
def test_a_herdr_servers_own_file_is_found_after_it_is_deleted(home, cleanup, monkeypatch, name):
    listen = (
        "import socket; s = socket.socket(socket.AF_UNIX); s.bind('s'); s.listen(); input('\\n')"
    )
    program = shutil.copy(os.path.realpath(sys.executable), home / name)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen(
        [sys.executable, "-uc", listen], executable=program, cwd=home, **pipes
    )
    cleanup.enter_context(server)
    cleanup.callback(server.kill)
    assert server.stdout.readline()
    os.unlink(program)
    monkeypatch.setenv("PATH", str(home))
    own = [f"/proc/{server.pid}/exe"] if name == "herdr" else []
    assert list(find_programs(str(home / "s"), None)) == own


@pytest.mark.parametrize(
    ("spoken", "level", "words"),
    [
        ([22], "note", "herdr server stop"),
        ([19], "note", "Update it"),
        ([22, 20], "ok", "the server's own file"),
        ([20], "ok", "runs session default"),
        (["nothing"], "ok", "runs session default"),
    ],
)
async def test_doctor_compares_the_programs_protocol_with_the_servers(
    fake, home, monkeypatch, spoken, level, words
):
    found = [home / f"herdr-{protocol}" for protocol in spoken]
    for program, protocol in zip(found, spoken, strict=True):
        program.write_text(f"#!/bin/sh\necho '{{\"protocol\":{protocol}}}'\n")
        program.chmod(0o700)
    fake.scripted["ping"] = [{"result": {"version": "0.8.2", "protocol": 20}}]
    monkeypatch.setenv("HERDR_SOCKET_PATH", str(fake.path))
    monkeypatch.setattr(programs, "find_programs", lambda *_: map(str, found))
    *_, last = await trio.to_thread.run_sync(list, programs.check_herdr(Settings()))
    assert (last.level, words in last.text + last.fix) == (level, True)


async def test_a_warning_does_not_end_the_stream():
    frames = frames_of("herdr: a warning", "", FRAME, '{"type":"terminal.closed"}', FRAME)
    assert [await frames.next(), await frames.next()] == [b"hi", None]


@pytest.mark.parametrize("reported", [["claude"], ["claude", "letta", "muse"]])
async def test_a_newer_kind_is_offered_only_by_a_herdr_that_would_see_it_start(fake, reported):
    manifests = [{"agent": kind} for kind in reported]
    fake.scripted["server.agent_manifests"] = [{"result": {"manifests": manifests}}]
    known = (await agents.available(HerdrClient(fake.path))).known_kinds
    assert {"claude", "letta", "muse"}.intersection(known) == set(reported)


async def test_a_long_command_waits_for_a_new_shells_line_editor_but_not_for_an_old_shell(fake):
    fake.shell_pids["w1:p1"] = 100
    fake.scripted["pane.send_input"] = [LINE_TOO_LONG] * 2
    handle = PaneHandle(make_pane(), HerdrClient(fake.path))
    with pytest.raises(LineRefused):
        await launching._enter(handle, "make", is_new=False)
    await launching._enter(handle, "make", is_new=True)
    assert len(fake.calls("pane.send_input")) == 3


async def test_an_error_that_quotes_a_clients_words_is_no_refused_line(fake):
    quoting = {"code": "pane_not_found", "message": "pane canonical mode not found"}
    fake.scripted["pane.get"] = [{"error": quoting}]
    with pytest.raises(Refused, match="not found"):
        await HerdrClient(fake.path).call("pane.get", {"pane_id": "canonical mode"})


async def test_focusing_an_agent_moves_the_view_of_each_ui(fake):
    focused = {"type": "agent_info", "agent": {"pane_id": "w1:p2"}}
    fake.scripted["agent.focus"] = [{"result": focused}]
    result = await passthrough.call(HerdrClient(fake.path), "agent.focus", {"target": "reviewer"})
    assert (result, fake.calls("pane.focus")) == (focused, [{"pane_id": "w1:p2"}])


def workspace(name, repo, *, is_linked, count=1):
    checkout = {"repo_key": repo, "is_linked_worktree": is_linked}
    counts = {"pane_count": count, "tab_count": count}
    return {"workspace_id": name, "label": name, "worktree": checkout, **counts}


@pytest.mark.parametrize("kind", ["pane", "tab"])
@pytest.mark.parametrize("closing", ["shop", "shop-fix", "blog", "docs"])
async def test_a_close_never_takes_a_group_along_although_herdr_would_not_ask(fake, kind, closing):
    workspaces = [
        workspace("shop", "a", is_linked=False),
        workspace("shop-fix", "a", is_linked=True),
        workspace("blog", "b", is_linked=False, count=2),
        workspace("blog-fix", "b", is_linked=True),
        workspace("docs", "c", is_linked=False),
    ]
    fake.scripted["workspace.list"] = [{"result": {"workspaces": workspaces}}]
    fake.scripted[f"{kind}.get"] = [{"result": {kind: {"workspace_id": closing}}}]
    close = passthrough.call(HerdrClient(fake.path), f"{kind}.close", {f"{kind}_id": "x"})
    if closing == "shop":
        with pytest.raises(Conflict, match=r"with it: shop-fix\. "):
            await close
    else:
        await close
    assert len(fake.calls(f"{kind}.close")) == (closing != "shop")


def test_an_id_in_a_parameter_that_0_9_added_chooses_the_server():
    params = {"source_workspace_id": "lab/w1"}
    assert passthrough.localise(params, "") == ("lab", {"source_workspace_id": "w1"})


@schema.needs_schema
def test_each_allowed_method_exists_has_its_ids_translated_and_closes_no_group():
    for path in schema.herdr_schemas():
        names = {name for one in passthrough.ALLOWED for name in schema.parameters(path, one)}
        replies = schema.definitions(path)["success_response"]["$defs"]
        for record in ("Pane", "Tab", "Workspace", "Agent", "Worktree", "WorktreeSource"):
            names |= {*replies[f"{record}Info"]["properties"]}
        assert {name for name in names if re.search("(pane|tab|workspace)_id", name)} <= ids.ID_KEYS
        assert "close_group" not in names


def test_a_request_must_fit_every_schema_that_is_named(home, monkeypatch):
    for name, needed in (("old", []), ("new", ["params"])):
        (home / name).write_text(json.dumps({"schemas": {"request": {"required": needed}}}))
    monkeypatch.setenv("HERDR_SCHEMA", f"{home}/old")
    schema.check("request", {})
    monkeypatch.setenv("HERDR_SCHEMA", f"{home}/old:{home}/new")
    with pytest.raises(AssertionError, match=f"{home}/new"):
        schema.check("request", {})
