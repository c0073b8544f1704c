"""Builds the OpenAPI document from the routes' declarations. No I/O."""

import typing
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from quart import Response

from crook import __version__
from crook.actors.support.json_objects import Json
from crook.http.server import codec, request_keys
from crook.http.server.polling import Tagged
from crook.http.server.routing import Resource, Route
from crook.http.server.sockets import Heartbeat
from crook.http.server.wire import ErrorReply, Picture, fails_in_json

REFERENCE = "#/components/schemas/{name}"
SECURITY_SCHEMES = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "query": {"type": "apiKey", "in": "query", "name": "token"},
}
TEXT = {"text/plain": {"schema": {"type": "string"}}}
IMAGE: Json = {"image/*": {}}
REQUEST_KEY = {
    "name": request_keys.HEADER,
    "in": "header",
    "required": False,
    "description": (
        "Makes the request safe to send again. A repeat gets the first one's reply, even a "
        "refusal, and nothing is done twice. The same key with another body gets 422."
    ),
    "schema": {"type": "string", "pattern": f"^{request_keys.KEY.pattern}$"},
}
KEY_AGE = {
    "name": request_keys.AGE_HEADER,
    "in": "header",
    "required": False,
    "description": (
        "On a repeat, the milliseconds since its key was first sent. If crook may have forgotten "
        "the key since, it does nothing and answers 424."
    ),
    "schema": {"type": "integer", "minimum": 0},
}
OUTCOME_ONLY = {
    "name": request_keys.OUTCOME_ONLY_HEADER,
    "in": "header",
    "required": False,
    "description": (
        "With a key, asks for the first request's reply and does nothing, whatever the body. "
        "412 says that it never arrived, and it is then refused if it does."
    ),
    "schema": {"type": "string"},
}


def build(resources: Iterable[type[Resource]], other_shapes: Iterable[type] = ()) -> Json:
    """The document for these resources, and for shapes that crook sends by other ways."""
    routes = [(each.prefix + route.path, route) for each in resources for route in each.routes()]
    schemas = _Schemas([route for _, route in routes], other_shapes)
    paths: Json = {}
    for path, route in routes:
        # A GET that only explains why its path's WebSocket would not open is not an operation.
        if route.reply is not typing.NoReturn:
            method = "post" if route.method == "POST" else "get"
            paths[path] = {method: _operation(path, route, schemas)}
    return {
        "openapi": "3.1.0",
        "info": {"title": "crook", "version": __version__},
        "security": [{name: []} for name in SECURITY_SCHEMES],
        "paths": paths,
        "components": {
            "securitySchemes": SECURITY_SCHEMES,
            "schemas": schemas.components,
        },
    }


class _Schemas:
    """The JSON Schema of every shape that some routes take or give."""

    def __init__(self, routes: list[Route], other_shapes: Iterable[type]) -> None:
        self.components: Json = {}
        self._references: dict[Any, Json] = {}
        self._add([kind for route in routes for kind in _received(route)], sent=False)
        self._add(
            [ErrorReply, *other_shapes, *(kind for route in routes for kind in _sent(route))],
            sent=True,
        )

    def _add(self, kinds: list[Any], *, sent: bool) -> None:
        references, components = _describe(kinds, sent=sent)
        self._references.update(zip(kinds, references, strict=True))
        for name, schema in components.items():
            if self.components.setdefault(name, schema) != schema:
                raise TypeError(f"{name} is both sent and received, with different meanings.")

    def content(self, *kinds: Any) -> Json:
        """The `content` of a body or a frame that has one of these shapes."""
        choices = [self._references[kind] for kind in kinds]
        schema = choices[0] if len(choices) == 1 else {"oneOf": choices}
        return {"application/json": {"schema": schema}}


def _received(route: Route) -> Iterator[Any]:
    if route.body not in (None, bytes):
        yield route.body
    yield from route.client_frames


def _sent(route: Route) -> Iterator[Any]:
    if route.method == "WEBSOCKET":
        yield from (*route.server_frames, Heartbeat)
    elif typing.get_origin(route.reply) is Tagged:
        yield typing.get_args(route.reply)[0]
    elif route.reply not in (Response, Picture, typing.NoReturn):
        yield route.reply


def _describe(kinds: list[Any], *, sent: bool) -> tuple[Iterable[Json], Json]:
    """Each type's schema, and the named schemas that those refer to.

    msgspec calls every field with a default optional. That is true of what crook receives, but
    what it sends always has those fields.
    """
    references, components = msgspec.json.schema_components(
        kinds, schema_hook=lambda deferred: {"default": None}, ref_template=REFERENCE
    )
    for owner, deferred in () if sent else _deferred_fields(kinds):
        # The hook is not told what a Deferred holds.
        components[owner]["properties"][deferred.name] |= msgspec.json.schema(deferred.type)
    for schema in components.values():
        if "properties" not in schema:
            continue
        required = set(schema.get("required", ()))
        for name, field in schema["properties"].items():
            if "default" in field:
                del field["default"]
                if sent:
                    required.add(name)
                else:
                    required.discard(name)
        schema["required"] = [name for name in schema["properties"] if name in required]
    return references, components


def _deferred_fields(kinds: list[Any]) -> Iterator[tuple[str, codec.Field]]:
    """Each Deferred field of these requests, after the name of its shape."""
    for kind in kinds:
        yield from ((kind.__name__, field) for field in codec.fields_of(kind) if field.deferred)


def _operation(path: str, route: Route, schemas: _Schemas) -> Json:
    summary, _, details = route.description.partition("\n\n")
    operation: Json = {"summary": summary, "parameters": _parameters(route.query)}
    if details:
        operation["description"] = details
    if route.takes_key:
        operation["parameters"] += [REQUEST_KEY, KEY_AGE, OUTCOME_ONLY]
    if route.access == "open":
        operation["security"] = []
    if route.body is bytes:
        operation["requestBody"] = {"required": True, "content": IMAGE}
    elif route.body is not None:
        operation["requestBody"] = {"required": True, "content": schemas.content(route.body)}
    elif route.client_frames:
        operation["requestBody"] = {
            "description": "Not a body: each text frame that the client may send.",
            "content": schemas.content(*route.client_frames),
        }
    operation["responses"] = _responses(path, route, schemas)
    return operation


def _parameters(query: type | None) -> list[Json]:
    if query is None:
        return []
    _, components = _describe([query], sent=False)
    described = components[query.__name__]
    return [
        {"name": name, "in": "query", "required": name in described["required"], "schema": schema}
        for name, schema in described["properties"].items()
    ]


def _responses(path: str, route: Route, schemas: _Schemas) -> Json:
    responses: Json = {}
    if route.method == "WEBSOCKET":
        responses["101"] = {
            "description": "A WebSocket. The content is each text frame that crook sends.",
            "content": schemas.content(*_sent(route)),
        }
    elif route.reply is Picture:
        responses["200"] = {"description": "Done.", "content": IMAGE}
    else:
        content = TEXT if route.reply is Response else schemas.content(*_sent(route))
        responses["200"] = {"description": "Done.", "content": content}
    if typing.get_origin(route.reply) is Tagged:
        responses["304"] = {"description": "Still as If-None-Match says, after `wait` seconds."}
    failure = TEXT | schemas.content(ErrorReply) if fails_in_json(path) else TEXT
    responses["default"] = {"description": "One sentence that says why not.", "content": failure}
    return responses
