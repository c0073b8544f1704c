"""Herdr's JSON schema, which is not ours to commit."""

import functools
import json
import os

import jsonschema
import pytest


@functools.cache
def _validator(name):
    with open(os.environ["HERDR_SCHEMA"]) as file:
        schemas = json.load(file)["schemas"]
    return jsonschema.Draft202012Validator({"schemas": schemas, "$ref": f"#/schemas/{name}"})


def check(name, message):
    _validator(name).validate(message)


needs_schema = pytest.mark.skipif(
    not os.environ.get("HERDR_SCHEMA"), reason="HERDR_SCHEMA does not name Herdr's schema"
)
