"""Checks, prices and runs a query as GitHub's documentation says that GitHub does.

An object is a dict by field name. A value may be a function of the field's arguments, and a list
serves as a connection. A field that is left out is null, or empty where it may not be null.
"""

import functools
import json
import re
from pathlib import Path

import graphql
from graphql.execution.values import get_argument_values, get_variable_values

from tests.support import needs

SCHEMA = Path(__file__).parents[2] / "github/node_modules/@octokit/graphql-schema/schema.json"
MAX_PAGE = 100
MAX_NODES = 500_000
EMPTY = {"Int": 0, "Boolean": False, "DateTime": "2020-01-01T00:00:00Z"}


class Failure(Exception):
    """An entry in `errors`, with GitHub's `type`."""

    def __init__(self, kind, message):
        super().__init__(message)
        self.kind = kind


class Invalid(Exception):
    """GitHub would not run the query. Its argument is the reply's `errors`."""


@functools.cache
def load():
    if not SCHEMA.exists():
        needs.missing("GitHub's schema is not installed: run `make frameworks`")
    return graphql.build_client_schema(json.loads(SCHEMA.read_bytes()), assume_valid=True)


@functools.lru_cache(maxsize=64)
def _parse(text):
    try:
        document = graphql.parse(text)
    except graphql.GraphQLError as error:
        raise Invalid([{"message": error.message}]) from None
    # gh's own queries select one name with two types on the sides of a union, which GitHub allows.
    lax = graphql.OverlappingFieldsCanBeMergedRule
    rules = [rule for rule in graphql.specified_rules if rule is not lax]
    if errors := graphql.validate(load(), document, rules):
        raise Invalid([{"message": error.message} for error in errors])
    return document


class Query:
    """A valid query with its price. `lacks` holds the "Type.field" that this host has not."""

    def __init__(self, text, variables, lacks=()):
        self._document, self._variables, self._lacks = _parse(text), variables or {}, lacks
        operation = graphql.get_operation_ast(self._document)
        if operation is None:
            raise Invalid([{"message": "An operation name is required"}])
        self.is_mutation = operation.operation is not graphql.OperationType.QUERY
        self._values = get_variable_values(
            load(), operation.variable_definitions or (), self._variables
        )
        if isinstance(self._values, list):
            raise Invalid([{"message": error.message} for error in self._values])
        self._fragments = {
            one.name.value: one for one in self._document.definitions if one is not operation
        }
        self.requests = self.nodes = 0
        self._errors = []
        self._walk(load().get_root_type(operation.operation), operation.selection_set, 1)
        if self.nodes > MAX_NODES:
            self._errors.append({"type": "MAX_NODE_LIMIT_EXCEEDED", "message": "Too many nodes"})
        if self._errors:
            raise Invalid(self._errors)
        self.cost = max(1, (self.requests + 50) // 100)

    def _walk(self, parent, selections, times):
        """Count each time that a connection would be fetched if every page were full."""
        for node in selections.selections if selections else ():
            if not isinstance(node, graphql.FieldNode):
                is_spread = isinstance(node, graphql.FragmentSpreadNode)
                part = self._fragments[node.name.value] if is_spread else node
                on = part.type_condition
                self._walk(
                    load().get_type(on.name.value) if on else parent, part.selection_set, times
                )
            elif f"{parent.name}.{node.name.value}" in self._lacks:
                self._errors.append(_undefined(parent.name, node.name.value))
            elif not node.name.value.startswith("__"):
                field = parent.fields[node.name.value]
                size = self._size(node, field, times)
                self._walk(graphql.get_named_type(field.type), node.selection_set, times * size)

    def _size(self, node, field, times):
        arguments = get_argument_values(field, node, self._values)
        if not graphql.get_named_type(field.type).name.endswith("Connection"):
            return len(arguments.get("ids", [None]))
        sizes = [arguments[end] for end in ("first", "last") if arguments.get(end) is not None]
        names = {one.name.value for one in node.selection_set.selections if hasattr(one, "name")}
        if len(sizes) > 1 or not all(1 <= size <= MAX_PAGE for size in sizes):
            message = f"Bad `first` or `last` on the `{node.name.value}` connection."
            self._errors.append({"type": "EXCESSIVE_PAGINATION", "message": message})
        elif not sizes and names & {"nodes", "edges"}:
            message = f"You must provide a `first` or `last` value for `{node.name.value}`."
            self._errors.append({"type": "MISSING_PAGINATION_BOUNDARIES", "message": message})
        size = sizes[0] if sizes else 1
        self.requests += times
        self.nodes += times * size
        return size

    def run(self, root):
        """The reply's body. A bug in the stand-in is raised, and not sent as an error."""
        result = graphql.execute_sync(
            load(), self._document, root, variable_values=self._variables, field_resolver=_resolve
        )
        errors = []
        for error in result.errors or ():
            if not isinstance(error.original_error, Failure):
                raise error
            kind = error.original_error.kind
            errors.append({"type": kind, "path": error.path, "message": error.message})
        return {"data": result.data} | ({"errors": errors} if errors else {})


def _undefined(type_name, field):
    return {
        "message": f"Field '{field}' doesn't exist on type '{type_name}'",
        "extensions": {"code": "undefinedField", "typeName": type_name, "fieldName": field},
    }


def _resolve(source, info, **arguments):
    paging = {name: arguments.pop(name, None) for name in ("first", "last", "after", "before")}
    value = source.get(info.field_name)
    if callable(value):
        value = value(**arguments)
    kind = graphql.get_nullable_type(info.return_type)
    if getattr(kind, "name", "").endswith("Connection"):
        return _page(list(value or ()), **paging)
    if value is not None or not graphql.is_non_null_type(info.return_type):
        return value
    if graphql.is_enum_type(kind):
        return next(iter(kind.values))
    if graphql.is_scalar_type(kind):
        return EMPTY.get(kind.name, "")
    return [] if graphql.is_list_type(kind) else {}


def _page(items, first, last, after, before):
    def place(cursor):
        return int(re.sub(r"\D", "", cursor))

    start, end = place(after) + 1 if after else 0, place(before) if before else len(items)
    start, end = (
        max(start, end - last) if last else start,
        min(end, start + first) if first else end,
    )
    return {
        "totalCount": len(items),
        "nodes": items[start:end],
        "edges": [{"node": items[at], "cursor": f"at{at}"} for at in range(start, end)],
        "pageInfo": {
            "hasPreviousPage": start > 0,
            "hasNextPage": end < len(items),
            "startCursor": f"at{start}" if start < end else None,
            "endCursor": f"at{end - 1}" if start < end else None,
        },
    }
