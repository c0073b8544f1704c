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


def _closed(value):
    """So that a field which the document leaves out is an error too."""
    if not isinstance(value, dict):
        return value
    closed = {key: _closed(item) for key, item in value.items()}
    return closed | ({"additionalProperties": False} if "properties" in value else {})


@functools.cache
def _reply_validator(path):
    document = _closed(app.document())
    (operation,) = document["paths"][path].values()
    described = operation["responses"]["200"]["content"]["application/json"]["schema"]
    return jsonschema.Draft202012Validator(described | {"components": document["components"]})


def check_reply(path, response):
    if response.status_code == 200 and response.headers["Content-Type"] == "application/json":
        _reply_validator(path).validate(response.json())


needs_schema = pytest.mark.skipif(
    not os.environ.get("HERDR_SCHEMA"), reason="HERDR_SCHEMA does not name Herdr's schema"
)
