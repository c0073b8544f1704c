"""Checks against crook's OpenAPI document, and against Herdr's schema where that is at hand."""

import functools
import json
import os

import jsonschema
import pytest

from crook.http import app


@functools.cache
def _validator(name):
    with open(os.environ["HERDR_SCHEMA"]) as file:
        schemas = json.load(file)["schemas"]
    return jsonschema.Draft202012Validator({"schemas": schemas, "$ref": f"#/schemas/{name}"})


def check(name, message):
    _validator(name).validate(message)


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
    not os.environ.get("HERDR_SCHEMA"), reason="HERDR_SCHEMA does not name Herdr's schema"
)
