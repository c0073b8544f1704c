"""The rules by which bodies, queries and frames become shapes, and shapes become JSON."""

import json

import pytest
from werkzeug.datastructures import MultiDict

from crook.actors.services.terminals.frames import ReleaseFrame, ResizeFrame
from crook.actors.services.transcripts.frames import LoadOlder
from crook.actors.support.errors import Invalid
from crook.http.routes.agents import StartRequest
from crook.http.routes.alerts import SubscribeRequest
from crook.http.routes.control import HerdrCall
from crook.http.routes.diff import DiffQuery
from crook.http.routes.diff_files import ExpandQuery
from crook.http.routes.ports import Port, PreviewRequest
from crook.http.routes.questions import ApproveRequest
from crook.http.routes.typing import SendRequest
from crook.http.server.codec import decode_body, decode_frame, decode_query, encode

SEND = '{"pane":"w1:p1","text":"é"}'


def body(shape, **fields):
    return decode_body(json.dumps(fields).encode(), shape)


@pytest.mark.parametrize(
    "data",
    [
        *(SEND.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32-be")),
        *(
            f"{{{extra},{SEND[1:]}".encode()
            for extra in ('"key":null', '"key":""', '"pane":7', '"new":[{}]', f'"n":{10**400}')
        ),
    ],
    ids=lambda data: repr(data[:16]),
)
def test_bodies_that_mean_the_same(data):
    assert decode_body(data, SendRequest) == SendRequest(pane="w1:p1", text="é")


def test_values_are_kept_as_they_were_sent():
    assert [body(PreviewRequest, pane="p", port=port).port for port in (80, "80")] == [80, "80"]
    assert [body(ApproveRequest, agent="p", seq=seq).seq for seq in (0, 10**40)] == [0, 10**40]
    params = {"label": None, "cwd": ""}
    assert body(HerdrCall, method="m", params=params).params.get({}) == params


@pytest.mark.parametrize(
    "data",
    [b"", b"{", b"\xff", b"[" * 100_000, b'{"a":NaN}', b'{"a":1e999}', rb'{"a":"\ud800"}', b"[]"],
    ids=lambda data: repr(data[:16]),
)
def test_what_is_not_a_json_object_is_refused(data):
    with pytest.raises(Invalid, match=r"^The body (is not valid JSON|must be a JSON object)\.$"):
        decode_body(data, SendRequest)


@pytest.mark.parametrize(
    ("shape", "fields", "sentence"),
    [
        (SendRequest, {}, "The body needs pane."),
        (SendRequest, {"pane": None}, "The body needs pane."),
        (SendRequest, {"pane": ""}, "The body needs pane."),
        (SendRequest, {"pane": "p", "text": 0}, "text must be a string."),
        (ApproveRequest, {"agent": "p", "seq": ""}, "seq must be an integer."),
        (ApproveRequest, {"agent": "p", "seq": True}, "seq must be an integer."),
        (ApproveRequest, {"agent": "p", "seq": 1.0}, "seq must be an integer."),
        (PreviewRequest, {"pane": "p", "port": [80]}, "port must be an integer or a string."),
        (SubscribeRequest, {"endpoint": "e", "keys": "k"}, "keys must be an object."),
        (SubscribeRequest, {"endpoint": "e", "keys": {"p256dh": "k"}}, "The body needs auth."),
    ],
)
def test_a_refusal_names_the_field(shape, fields, sentence):
    with pytest.raises(Invalid) as refusal:
        body(shape, **fields)
    assert str(refusal.value) == sentence


def test_a_deferred_field_is_refused_only_when_it_is_read():
    request = body(StartRequest, kind="claude", pane_id="p", direction=7)
    assert request.label.get("none") == "none"
    with pytest.raises(Invalid, match="direction must be a string"):
        request.direction.get("")


def test_queries():
    query = MultiDict({"pane": "p", "base": "TRUE", "context": "yes", "wait": "", "new": "x"})
    assert decode_query(query, DiffQuery) == DiffQuery(pane="p", base=True)
    assert (
        decode_query(MultiDict({"pane": "p", "path": "a", "start": "2.9"}), ExpandQuery).start == 2
    )
    with pytest.raises(Invalid, match="The query needs pane="):
        decode_query(MultiDict({"pane": ""}), DiffQuery)
    for wait in ("soon", "nan", "inf"):
        with pytest.raises(Invalid, match="wait must be a number"):
            decode_query(MultiDict({"pane": "p", "wait": wait}), DiffQuery)


@pytest.mark.parametrize(
    ("message", "frame"),
    [
        ('{"type":"resize","cols":8,"rows":2,"new":1}', ResizeFrame(type="resize", cols=8, rows=2)),
        ('{"type":"release"}', ReleaseFrame(type="release")),
        (
            b'{"type":"load_older","before_seq":3,"limit":"x"}',
            LoadOlder(type="load_older", before_seq=3),
        ),
        ('{"type":"resize","cols":"8","rows":2}', None),
        ('{"type":"load_older"}', None),
        (r'{"type":"\ud800"}', None),
        ("{}", None),
        ("[]", None),
        ("text", None),
    ],
)
def test_frames(message, frame):
    assert decode_frame(message, (ResizeFrame, ReleaseFrame, LoadOlder)) == frame


@pytest.mark.parametrize("name", ["é→", "not UTF-8: \udcff"], ids=ascii)
def test_a_reply_has_its_keys_in_order_and_omits_the_optional_ones(name):
    fields = {"port": 80, "bind": "::", "pid": 1, "proc": name, "loopback": False}
    assert list(json.loads(encode(Port(**fields)).decode()).items()) == list(fields.items())
