"""Checks against crook's OpenAPI document, and against Herdr's schemas where they are at hand."""

import functools
import json
import os

import jsonschema
import pytest

from crook.http import app

_passed = set()


def herdr_schemas():
    """The files that HERDR_SCHEMA names, separated as in PATH."""
    return [path for path in os.environ.get("HERDR_SCHEMA", "").split(os.pathsep) if path]


@functools.cache
def definitions(path):
    with open(path) as file:
        return json.load(file)["schemas"]


@functools.cache
def _validator(path, name):
    schema = {"schemas": definitions(path), "$ref": f"#/schemas/{name}"}
    return jsonschema.Draft202012Validator(schema)


def check(name, message):
    """Check a message against each of Herdr's schemas."""
    for path in herdr_schemas():
        try:
            _validator(path, name).validate(message)
        except jsonschema.ValidationError as error:
            raise AssertionError(f"{message} is no {name} of {path}: {error.message}") from None


def check_recording(path):
    """Check what `recording_host.py` wrote, but for the forms that have passed already."""
    for line in path.read_text().split("\n")[:-1]:  # A killed host may leave half a line.
        name, form, message = json.loads(line)
        if form not in _passed:
            check(name, message)
            if name == "request":
                check_parameters(message)
            _passed.add(form)


def check_parameters(request):
    """Check that each schema knows each parameter. Herdr would ignore a misspelt one."""
    for path in herdr_schemas():
        unknown = {*request["params"]} - parameters(path, request["method"])
        assert not unknown, f"{request['method']} has no {unknown} in {path}"


def parameters(path, method):
    """The names of a method's parameters in one schema."""
    requests = definitions(path)["request"]
    forms = (one["properties"] for one in requests["oneOf"])
    (reference,) = (f["params"]["$ref"] for f in forms if f["method"]["const"] == method)
    return set(requests["$defs"][reference.rpartition("/")[2]].get("properties", ()))


@functools.cache
def _closed_components():
    """With no unnamed fields allowed, so that one which the document leaves out is an error."""
    schemas = app.document()["components"]["schemas"]
    herdrs = ("MergedSnapshot", "HerdrRecord", "PaneRecord", "AgentRecord")
    closed = {name: one | {"additionalProperties": name in herdrs} for name, one in schemas.items()}
    return {"schemas": closed}


@functools.cache
def _validator_of(path, status):
    """For the JSON that the route gives with this status. Raises KeyError if it gives none."""
    (operation,) = app.document()["paths"][path].values()
    described = operation["responses"][status]["content"]["application/json"]["schema"]
    return jsonschema.Draft202012Validator(described | {"components": _closed_components()})


def check_reply(response):
    """Check any reply of the API's, once its body has been read."""
    path, status = response.url.path, response.status_code
    if response.headers.get("Content-Type") != "application/json":
        return
    if status == 200 or path in app.document()["paths"]:  # Else it is a 404 under /review/.
        _validator_of(path, "200" if status == 200 else "default").validate(response.json())


def check_frame(path, frame):
    _validator_of(path.partition("?")[0], "101").validate(frame)


needs_schema = pytest.mark.skipif(
    not herdr_schemas(), reason="HERDR_SCHEMA does not name Herdr's schema"
)
