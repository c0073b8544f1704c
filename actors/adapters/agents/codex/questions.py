"""The app-server's requests as questions, and answers as its replies. No I/O."""

import json
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import attrs
import msgspec

from crook.actors.adapters.agents.channel import Answer
from crook.actors.adapters.agents.codex import wording
from crook.actors.adapters.agents.codex.protocol import FileChange
from crook.actors.support.json_objects import Json
from crook.bus.facts.questions import Field, FieldChoice, Option, Question, QuestionKind

FILE_CHANGE = "item/fileChange/requestApproval"
EFFECT_ORDER = ("allow", "grant", "decline")
COMMAND_TITLES = {"command": "Run this command?", "writeStdin": "Send this to a running command?"}
UNTIL_IT_ENDS = "Until this conversation is closed"
FOR_GOOD = "In every Codex conversation, from now on"

YES = Option(id="allow", label="Yes", effect="allow")
NO = Option(id="decline", label="No", effect="decline", takes_text=True)
NO_BUT_GO_ON = attrs.evolve(NO, id="skip", label="No, and carry on without it")


class Choice(NamedTuple):
    """An option, and the reply that picks it."""

    option: Option
    result: Json
    ends_turn: bool = False


@attrs.frozen
class Asked:
    """A request that crook can answer."""

    question: Question
    choices: Mapping[str, Choice]
    field_ids: tuple[str, ...] = ()

    def result(self, answer: Answer) -> Json:
        """The reply that gives this answer."""
        choice = self.choices[answer.option]
        if not (self.field_ids and choice.option.effect == "allow"):
            return choice.result
        answers = {}
        for key, field, given in zip(
            self.field_ids, self.question.fields, answer.fields, strict=True
        ):
            note = [f"user_note: {given.text}"] if given.text else []  # As its own dialog sends it.
            answers[key] = {"answers": [field.choices[n].label for n in given.chosen] + note}
        return {"answers": answers}


@attrs.frozen(kw_only=True)
class Request:
    """A request from the server. `changes` are those of the item that it names, if any."""

    question_id: str
    method: str
    params: Json
    cwd: str = ""
    changes: Sequence[FileChange] = ()


def understand(request: Request) -> Asked | None:
    """The request as a question. None unless crook can show all that a yes would allow."""
    reader = _READERS.get(request.method)
    try:
        asked = reader(request) if reader else None
        if asked:  # Each text came from outside, and may be something else.
            msgspec.convert(msgspec.to_builtins(asked.question), Question)
    except (LookupError, TypeError, ValueError, AttributeError, msgspec.ValidationError):
        return None
    return asked


def _asked(
    request: Request,
    kind: QuestionKind,
    title: str,
    choices: Sequence[Choice],
    *,
    body: str = "",
    context: Sequence[str | None] = (),
) -> Asked:
    ordered = sorted(choices, key=lambda c: (EFFECT_ORDER.index(c.option.effect), not c.ends_turn))
    question = Question(
        id=request.question_id,
        kind=kind,
        title=title,
        context="\n".join(filter(None, context)),
        body=body,
        options=tuple(choice.option for choice in ordered),
    )
    return Asked(question, {choice.option.id: choice for choice in ordered})


def _grant(label: str, *scope: str, option_id: str = "grant") -> Option:
    return Option(id=option_id, label=label, effect="grant", scope=scope)


def _command(request: Request) -> Asked | None:
    params = request.params
    title = COMMAND_TITLES[params.get("kind", "command")]
    command = wording.script_of(params.get("command") or "")
    extra = wording.permission_lines(params.get("additionalPermissions") or {})
    covered = [f"This command: {command}", *extra]
    if network := params.get("networkApprovalContext"):
        title = f"Allow {network['protocol']} access to {network['host']}?"
        covered = [f"Network access to {network['host']}"]
    elif not command:
        return None
    choices = [
        Choice(option, {"decision": decision}, ends_turn=decision == "cancel")
        for place, decision in enumerate(params.get("availableDecisions") or ("accept", "cancel"))
        if (option := _command_option(decision, f"rule-{place}", covered))
    ]
    context = [params.get("reason"), params.get("cwd") and f"In {params['cwd']}"]
    if (environment := params.get("environmentId")) not in (None, "local"):
        context.append(f"Environment: {environment}")
    context += [f"With permission: {line}" for line in extra]
    kind: QuestionKind = "command" if command else "other"
    return _asked(request, kind, title, choices, body=command, context=context) if choices else None


def _command_option(decision: object, rule_id: str, covered: Sequence[str]) -> Option | None:
    match decision:
        case "accept":
            return YES
        case "cancel":
            return NO
        case "decline":
            return NO_BUT_GO_ON
        case "acceptForSession":
            return _grant("Yes, for this conversation", *covered, UNTIL_IT_ENDS)
        case {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": [*prefix]}}:
            scope = f"Every command that starts with: {shlex.join(prefix)}"
            return _grant("Yes, and don't ask again", scope, FOR_GOOD, option_id=rule_id)
        case {"applyNetworkPolicyAmendment": {"network_policy_amendment": rule}}:
            lasting = (f"Network access to {rule['host']}", FOR_GOOD)
            if rule["action"] == "allow":
                return _grant("Yes, and always allow this host", *lasting, option_id=rule_id)
            if rule["action"] == "deny":
                label = "No, and always block this host"
                return Option(id=rule_id, label=label, effect="decline", scope=lasting)
    return None


def _file_change(request: Request) -> Asked | None:
    if not request.changes:
        return None
    paths = [path for c in request.changes for path in (c.path, c.kind.move_path) if path]
    scope = [f"Every edit of {wording.short_path(path, request.cwd)}" for path in paths]
    if root := request.params.get("grantRoot"):
        scope.append(f"Every write under {root}")
    lasting = _grant("Yes, and don't ask again for these files", *scope, UNTIL_IT_ENDS)
    choices = [
        Choice(YES, {"decision": "accept"}),
        Choice(lasting, {"decision": "acceptForSession"}),
        Choice(NO, {"decision": "cancel"}, ends_turn=True),
    ]
    diff = wording.unified_diff(request.changes, request.cwd)
    context = [request.params.get("reason")]
    return _asked(request, "edit", "Make these edits?", choices, body=diff, context=context)


def _permissions(request: Request) -> Asked | None:
    wanted = request.params["permissions"]
    if not (lines := wording.permission_lines(wanted)):
        return None
    granted = {key: value for key, value in wanted.items() if value is not None}
    lasting = _grant("Yes, for this conversation", *lines, UNTIL_IT_ENDS)
    choices = [
        Choice(
            attrs.evolve(YES, label="Yes, for this turn"), {"permissions": granted, "scope": "turn"}
        ),
        Choice(lasting, {"permissions": granted, "scope": "session"}),
        Choice(NO, {"permissions": {}, "scope": "turn"}),
    ]
    title, context = "Grant these permissions?", [request.params.get("reason")]
    return _asked(request, "other", title, choices, body="\n".join(lines), context=context)


def _user_input(request: Request) -> Asked | None:
    questions = request.params["questions"]
    if not questions or any(question.get("isSecret") for question in questions):
        return None
    fields = tuple(
        Field(
            question=question["question"],
            header=question.get("header") or "",
            choices=tuple(
                FieldChoice(label=option["label"], description=option.get("description") or "")
                for option in question.get("options") or ()
            ),
        )
        for question in questions
    )
    choices = [
        Choice(attrs.evolve(YES, label="Submit"), {}),
        Choice(attrs.evolve(NO, label="Don't answer"), {"answers": {}}),
    ]
    title = fields[0].question if len(fields) == 1 else f"Codex has {len(fields)} questions"
    asked = _asked(request, "form", title, choices)
    field_ids = tuple(question["id"] for question in questions)
    return Asked(attrs.evolve(asked.question, fields=fields), asked.choices, field_ids)


def _elicitation(request: Request) -> Asked | None:
    """An MCP server's yes-or-no question, or Codex's own before it calls such a server's tool."""
    params = request.params
    meta = params.get("_meta") or {}
    if params["mode"] != "form" or params["requestedSchema"].get("properties"):
        return None
    if meta.get("codex_approval_kind") not in (None, "mcp_tool_call"):
        return None
    body = params["message"]
    if arguments := meta.get("tool_params"):
        body += f"\n\n{json.dumps(arguments, indent=2, ensure_ascii=False)}"
    choices = [
        Choice(YES, {"action": "accept", "content": {}}),
        Choice(NO, {"action": "decline", "content": None}),
    ]
    return _asked(request, "other", f"Allow this for {params['serverName']}?", choices, body=body)


_READERS: Mapping[str, Callable[[Request], Asked | None]] = {
    "item/commandExecution/requestApproval": _command,
    FILE_CHANGE: _file_change,
    "item/permissions/requestApproval": _permissions,
    "item/tool/requestUserInput": _user_input,
    "mcpServer/elicitation/request": _elicitation,
}
