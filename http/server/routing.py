"""Declares routes. The app and the OpenAPI document are both built from these declarations.

A route is a method of a Resource, and its signature is its contract:

    @post("/prompt")
    async def prompt(self, body: PromptRequest) -> Ok:
        '''Prompt an agent that is not blocked.'''

It may take `query` (a shape), `body` (a shape, or bytes), and under `@websocket_route`, `socket`.
It returns a shape, `Tagged[shape]`, or a Response that is not JSON. Its docstring is public.
"""

import inspect
import types
import typing
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, ClassVar, Literal, TypeVar

import attrs
from quart import Blueprint, Response, current_app, request, websocket

from crook.http.server import codec, request_keys
from crook.http.server.services import Services
from crook.http.server.sockets import Socket
from crook.http.server.wire import MAX_JSON, credential, raw_body, reply

# gothalo answers most routes under any method, and scripts rely on that.
ANY_METHOD = ["GET", "POST", "PUT", "PATCH", "DELETE"]

# The least token that a route takes: none, an extension's, a device's or the admin's.
Access = Literal["open", "reviews", "device", "admin"]
Method = Literal["GET", "POST", "WEBSOCKET"]
BodyReader = Callable[[bytes], Awaitable[object]]
Handler = TypeVar("Handler", bound=Callable[..., Awaitable[object]])


@attrs.frozen(kw_only=True)
class Route:
    """What a decorator and a signature say about one route."""

    method: Method
    path: str
    access: Access
    any_method: bool  # It also answers under the other methods, which are not documented.
    max_body: int
    read_body: BodyReader | None  # For a body too large or too lax for the codec.
    handler: Callable[..., Awaitable[object]]
    query: type | None
    body: type | None
    reply: Any
    server_frames: tuple[Any, ...]
    client_frames: tuple[Any, ...]

    @property
    def description(self) -> str:
        return inspect.getdoc(self.handler) or ""

    @property
    def takes_key(self) -> bool:
        """Whether a request may carry an Idempotency-Key. Keys belong to a credential."""
        return self.method == "POST" and self.access != "open"


class Resource:
    """A group of routes. Each app makes one instance, which may hold what they share."""

    prefix: ClassVar[str] = ""  # Comes before each route's path.

    def __init__(self, services: Services) -> None:
        self.services = services

    @classmethod
    def routes(cls) -> Iterator[Route]:
        """The routes that the class declares or inherits."""
        for base in reversed(cls.__mro__):
            for member in vars(base).values():
                if isinstance(route := getattr(member, "route", None), Route):
                    yield route

    def blueprint(self) -> Blueprint:
        """The routes, as Quart serves them."""
        blueprint = Blueprint(type(self).__name__, __name__)
        for route in self.routes():
            path, name = self.prefix + route.path, route.handler.__name__
            if route.method == "WEBSOCKET":
                blueprint.add_websocket(path, name, self._socket_view(route))
            else:
                methods = ANY_METHOD if route.any_method else [route.method]
                blueprint.add_url_rule(path, name, self._request_view(route), methods=methods)
        return blueprint

    def _request_view(self, route: Route) -> Callable[[], Awaitable[Response]]:
        async def view() -> Response:
            body = b"" if route.body is None else await raw_body(route.max_body)
            if route.takes_key and (key := request.headers.get(request_keys.HEADER)) is not None:
                return await self._answer_once(route, body, key)
            return await self._answer(route, body)

        vars(view)["access"] = route.access
        return view

    async def _answer(self, route: Route, body: bytes) -> Response:
        arguments: dict[str, object] = {}
        if route.query is not None:
            arguments["query"] = codec.decode_query(request.args, route.query)
        if route.body is bytes:
            arguments["body"] = body
        elif route.read_body is not None:
            arguments["body"] = await route.read_body(body)
        elif route.body is not None:
            arguments["body"] = codec.decode_body(body, route.body)
        answer = await route.handler(self, **arguments)
        return answer if isinstance(answer, Response) else reply(answer)

    async def _answer_once(self, route: Route, body: bytes, key: str) -> Response:
        """Answer as the first request with this key was answered, even if that was a refusal."""

        async def work() -> request_keys.Outcome:
            try:
                answer = await self._answer(route, body)
            except Exception as error:
                answer = typing.cast(Response, await current_app.handle_user_exception(error))
            data = await answer.get_data(as_text=False)
            return request_keys.Outcome(answer.status_code, answer.content_type, data)

        query = [pair for pair in request.args.items(multi=True) if pair[0] != "token"]
        outcome = await self.services.request_keys.once(
            work,
            credential=credential(),
            route=request.endpoint or "",
            key=key,
            body=codec.encode(query) + body,
            age=request.headers.get(request_keys.AGE_HEADER),
            is_outcome_only=request_keys.OUTCOME_ONLY_HEADER in request.headers,
        )
        echo = {request_keys.HEADER: key}  # By which a client tells crook's 502 from a proxy's.
        return Response(outcome.body, outcome.status, echo, content_type=outcome.content_type)

    def _socket_view(self, route: Route) -> Callable[[], Awaitable[None]]:
        async def view() -> None:
            arguments: dict[str, object] = {"socket": Socket(self.services, route.client_frames)}
            if route.query is not None:
                arguments["query"] = codec.decode_query(websocket.args, route.query)
            await route.handler(self, **arguments)

        vars(view)["access"] = route.access
        return view


def get(
    path: str, *, access: Access = "device", any_method: bool = False
) -> Callable[[Handler], Handler]:
    """Declare a GET route."""
    return _declare("GET", path, access, any_method)


def post(
    path: str,
    *,
    access: Access = "device",
    any_method: bool = False,
    max_body: int = MAX_JSON,
    read_body: BodyReader | None = None,
) -> Callable[[Handler], Handler]:
    """Declare a POST route."""
    return _declare("POST", path, access, any_method, max_body, read_body)


def websocket_route(path: str, *, access: Access = "device") -> Callable[[Handler], Handler]:
    """Declare a WebSocket. Its frames are those in the type of the handler's `socket`."""
    return _declare("WEBSOCKET", path, access)


def _declare(
    method: Method,
    path: str,
    access: Access,
    any_method: bool = False,
    max_body: int = 0,
    read_body: BodyReader | None = None,
) -> Callable[[Handler], Handler]:
    def attach(handler: Handler) -> Handler:
        hints = typing.get_type_hints(handler)
        server_frames, client_frames = typing.get_args(hints.get("socket")) or (None, None)
        vars(handler)["route"] = Route(
            method=method,
            path=path,
            access=access,
            any_method=any_method,
            max_body=max_body,
            read_body=read_body,
            handler=handler,
            query=hints.get("query"),
            body=hints.get("body"),
            reply=hints["return"],
            server_frames=_members(server_frames),
            client_frames=_members(client_frames),
        )
        return handler

    return attach


def _members(union: Any) -> tuple[Any, ...]:
    """The shapes in a union. A shape with a class method `variants` stands for those."""
    if union in (None, typing.Never, bytes):
        return ()
    if typing.get_origin(union) in (typing.Union, types.UnionType):
        return tuple(member for part in typing.get_args(union) for member in _members(part))
    return tuple(union.variants()) if hasattr(union, "variants") else (union,)
