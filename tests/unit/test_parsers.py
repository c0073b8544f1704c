"""Seeded fuzzing of the parsers written here: each gives a value or its own error."""

import contextlib
import os
import socket

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crook.actors.adapters.git.config import parse_config
from crook.actors.adapters.git.merged import parse_raw
from crook.actors.adapters.git.programs import overrides
from crook.actors.adapters.git.runner import GitError
from crook.actors.adapters.git.status import Change, parse_status
from crook.actors.adapters.herdr.client import HerdrError, parse_reply
from crook.actors.adapters.system import linux_listeners as netlink
from crook.actors.adapters.system.linux_processes import oldest_first, parse_stat
from crook.actors.observers.ports.debuggers import is_debugger_port
from crook.actors.services.control.text import as_paste, is_key_press
from crook.actors.services.diffs.patches import split_sections, trimmed
from crook.actors.services.diffs.records import parse_records
from crook.relay import grants, hosts
from crook.relay.messages import BodyEnd, Framing, Malformed, Request, Response
from tests.support import needs

many = settings(max_examples=400)
NAMES = st.text(min_size=1).filter(lambda name: "\0" not in name)


def mangled(sample):
    """The sample with a stretch replaced, which reaches deeper than noise does."""
    at = st.integers(0, len(sample))
    splice = st.builds(
        lambda a, n, new: sample[:a] + new + sample[a + n :],
        at,
        st.integers(0, 9),
        st.binary(max_size=6),
    )
    return splice | at.map(lambda end: sample[:end]) | st.binary()


DIAG = netlink.HEADER.pack(88, 20, 2, 0, 0) + netlink.ANSWER.pack(
    2, b"\x1f\x90", b"\x7f\0\0\1", 0, 7
)
TCP = b"  0: 0100007F:1F90 00000000:0000 0A 0:0 00:0 0 1000 0 7 1\n"
STAT = b"7 (a) b) S 1 7 7 0 9 " + b"0 " * 13 + b"500 0 0"


@many
@given(mangled(DIAG * 2))
def test_netlink(datagram):
    with contextlib.suppress(OSError):
        rows, _ = netlink.parse_diag(datagram)
        assert all(hosts.as_address(listener.address) for listener, _ in rows)


@many
@given(mangled(TCP))
def test_proc_net(table):
    assert all(hosts.as_address(listener.address) for listener, _ in netlink.parse_proc_net(table))


@needs.linux_only("sock_diag and /proc")
@pytest.mark.parametrize("bind", ["127.0.0.1", "0.0.0.0", "::1", "::"])
def test_sock_diag_and_its_fallback_agree_on_a_real_socket(bind):
    with socket.create_server(
        (bind, 0), family=socket.AF_INET6 if ":" in bind else socket.AF_INET
    ) as s:
        expected = (bind, s.getsockname()[1], os.fstat(s.fileno()).st_ino), os.geteuid()
        assert expected in netlink.read_sock_diag()
        assert expected in netlink.read_proc_net()


@many
@given(mangled(STAT), st.text(max_size=15))
def test_proc_stat(line, name):
    found = parse_stat(line)
    assert found is None or isinstance(found.foreground_group, int)
    named = parse_stat(STAT.replace(b"a) b", name.encode()))
    assert (named.name, named.parent, named.foreground_group) == (name, 1, 9)


def test_pids_that_were_given_after_the_count_started_again_are_the_newest():
    assert oldest_first([310, 20_000, 400, 32_000], latest=405) == [20_000, 32_000, 310, 400]
    assert oldest_first([400, 310], latest=405) == [310, 400]


@given(st.lists(st.tuples(NAMES, NAMES)))
def test_any_file_name_survives_status_and_numstat(renames):
    listing = "".join(f"R  {new}\0{old}\0?? {old}\0" for new, old in renames)
    expected = [c for new, old in renames for c in (Change("R ", new, old), Change("??", old))]
    assert list(parse_status(listing).changes) == expected
    heads = (":100644 100644 a b R90", "1\t0\t")
    diff = "".join(f"{head}\0{old}\0{new}\0" for head in heads for new, old in renames)
    found = {record.path: (record.old_path, record.additions) for record in parse_records(diff)}
    assert found == {new: (old, 1) for new, old in renames}


@many
@given(mangled(b"local\0file:c\0filter.a.clean\nx\0R  a\0b\0001\t2\ta\0:1 1 a b M\0p\0"))
def test_git_output(output):
    text = os.fsdecode(output)
    assert all(change.path for change in parse_status(text).changes)
    assert all(record.additions >= 0 for record in parse_records(text))
    assert all(len(change) == 3 for change in parse_raw(text))
    assert sum(map(len, split_sections(output).values())) == len(output)
    assert trimmed(output, 10)[1] == (len(output) > 10)
    with contextlib.suppress(GitError):
        assert len(overrides(parse_config(text))) % 2 == 0


@many
@given(mangled(b'{"id":"x","result":{"type":"pong"}}'))
def test_herdr_lines(line):
    with contextlib.suppress(HerdrError):
        assert isinstance(parse_reply(line), dict)


@many
@given(mangled(b"[fd7a::1]:80") | mangled(b"Box.ts.net:80") | mangled(b"100.64.0.1"))
def test_host_headers(header):
    if host := hosts.host_of(header.decode("latin-1")):
        assert hosts.host_of(hosts.authority(host, 1)) == host
        assert not set(host) & set("/\\@?# \r\n\"'<>")


@many
@given(mangled(b'a=1; crook_preview_80=x;b="c d"; crook_preview=y'))
def test_cookies(header):
    kept = grants.without_grant_cookies(header)
    pairs = [pair.strip() for pair in header.split(b";")]
    theirs = [pair for pair in pairs if not pair.startswith((b"crook_preview_", b"crook_preview="))]
    assert [pair.strip() for pair in kept.split(b";")] == (theirs or [b""])


@many
@given(
    mangled(b"POST /a HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\n")
    | mangled(b"HTTP/1.1 200 OK\r\nA: b\r\n c\r\n\r\n")
)
def test_http_heads(block):
    for parse in (Request, lambda data: Response(data, b"GET")):
        with contextlib.suppress(Malformed):
            assert not any(
                set(name + value) & set(b"\r\n\0") for _, name, value in parse(block).fields
            )


@given(st.lists(st.binary(min_size=1)), st.binary(), st.integers(1, 9))
def test_a_chunked_body_ends_at_its_end_however_it_is_cut(chunks, following, step):
    body = b"".join(b"%x;x=y\r\n%s\r\n" % (len(c), c) for c in chunks) + b"0\r\nSum: 1\r\n\r\n"
    end, data = BodyEnd(Framing.CHUNKED), body + following
    assert sum(end.consume(data[at : at + step]) for at in range(0, len(data), step)) == len(body)
    assert end.reached


@many
@given(mangled(b"a\x1b[20\x1b[201~1~\rb") | mangled(b"\x1b[201~"))
def test_no_text_can_end_a_paste(raw):
    text = raw.decode("latin-1")
    assert not set(as_paste(text)) & set("\x1b\x9b\r\x03")
    assert not (is_key_press(text) and "[201~" in text)


@pytest.mark.parametrize(
    ("command", "debugger_port"),
    [
        ("node --inspect app.js", 9229),
        ("node --inspect-brk=0.0.0.0:9300 app.js", 9300),
        ("chrome --remote-debugging-port=9222", 9222),
        ("java -agentlib:jdwp=transport=dt_socket,address=*:5005 App", 5005),
        ("python -m debugpy --wait-for-client --listen 5678 app.py", 5678),
    ],
)
def test_a_debugged_programs_own_port_is_still_a_page(command, debugger_port):
    words = command.split()
    process = {"kernel_assigned": False, "name": words[0], "arguments": words, "node_options": ""}
    assert is_debugger_port(debugger_port, **process)
    assert not is_debugger_port(3000, **process)
