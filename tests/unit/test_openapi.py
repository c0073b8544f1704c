"""The document follows from the routes' declarations."""

from openapi_spec_validator import validate

from crook.actors.support import events
from crook.bus.feed import Payload
from crook.http.app import document

PATHS, SCHEMAS = document()["paths"], document()["components"]["schemas"]


def named(message):
    """The schemas that a body or a frame may have."""
    schema = message["content"]["application/json"]["schema"]
    return [SCHEMAS[one["$ref"].rpartition("/")[2]] for one in schema.get("oneOf", [schema])]


def frame_types(message):
    return {name for one in named(message) for name in one["properties"]["type"].get("enum", ())}


def test_it_is_valid_and_everything_in_it_is_explained():
    validate(document())
    assert all(one["summary"] for operations in PATHS.values() for one in operations.values())
    # msgspec tells two classes of one name apart by their modules, which would then be public.
    assert [name for name in SCHEMAS if not name.isalnum()] == []


def test_a_field_with_a_default_is_optional_in_a_request_and_certain_in_a_reply():
    restart = PATHS["/agent/restart"]["post"]
    (request,), (reply,) = named(restart["requestBody"]), named(restart["responses"]["200"])
    assert request["required"] == ["pane_id"]
    assert request["properties"]["timeout_ms"] == {"type": "integer"}
    assert reply["properties"].keys() - reply["required"] == {"prompt_error"}


def test_queries_are_described():
    parameters = PATHS["/diff"]["get"]["parameters"]
    assert {one["name"]: (one["schema"]["type"], one["required"]) for one in parameters} == {
        "pane": ("string", True),
        "base": ("boolean", False),
        "commit": ("string", False),
        "context": ("boolean", False),
        "wait": ("number", False),
    }


def test_frames_are_described_in_both_directions():
    attach = PATHS["/attach"]["get"]
    assert frame_types(attach["requestBody"]) == {"resize", "fit", "release", "read"}
    assert frame_types(attach["responses"]["101"]) == {
        "mode",
        "size",
        "text",
        "unfit",
        "notice",
        "heartbeat",
    }


def test_each_of_crooks_own_events_is_described():
    described = frame_types(PATHS["/events"]["get"]["responses"]["101"])
    assert described == {"snapshot", "heartbeat", *(one.type for one in Payload.__subclasses__())}
    assert events.PushSent.type in described
