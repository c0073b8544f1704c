"""A permission request as a question, and an answer as the hook's decision. No I/O."""

import difflib
import json
from collections.abc import Iterator
from typing import Any

import attrs
import msgspec

from crook.actors.adapters.agents.channel import Answer
from crook.actors.support.json_objects import Json
from crook.bus.facts.questions import Field, FieldChoice, Option, Question

PLAN_MODES = {
    "default": "Approve, and ask before each edit",
    "acceptEdits": "Approve, and accept edits",
    "auto": "Approve, in auto mode",
}
MODES = {
    "default": "Ask before edits and commands",
    "acceptEdits": "Accept all file edits, and common file commands, without asking",
    "auto": "Let auto mode decide what may run, without asking",
    "plan": "Only plan",
    "bypassPermissions": "Never ask for anything",
}
DURATIONS = {
    "session": "for this session",
    "localSettings": "in this project, from now on",
    "projectSettings": "in this project, from now on, for everyone who shares its settings",
    "userSettings": "in every project, from now on",
}
MAX_COMPARED = 5000  # Lines. Past this, matching them up takes too long.
ALLOW = Option(id="allow", label="Yes", effect="allow")
DECLINE = Option(id="decline", label="No", effect="decline", takes_text=True)


class Request(msgspec.Struct, frozen=True):
    """What crook uses of a hook's event."""

    hook_event_name: str
    tool_name: str = ""
    tool_input: Json = {}
    permission_suggestions: list[Json] | None = None
    cwd: str = ""
    prompt: str = ""
    agent_id: str = ""  # Of a subagent.
    agent_type: str = ""


class _Command(msgspec.Struct):
    command: str
    description: str = ""


class _Edit(msgspec.Struct):
    file_path: str
    old_string: str
    new_string: str
    replace_all: bool = False


class _Write(msgspec.Struct):
    file_path: str
    content: str


class _Choice(msgspec.Struct):
    label: str
    description: str = ""
    preview: str = ""


class _Field(msgspec.Struct, rename="camel"):
    question: str
    options: list[_Choice]
    header: str = ""
    multi_select: bool = False


def question_for(request: Request, question_id: str, replaced: str | None) -> Question:
    """The question that a request asks. Raises msgspec.ValidationError if it is not understood.

    `replaced` is what is now in the file that a Write names, or None if there is no such file.
    """
    question = _describe(request, question_id, replaced)
    asker = f"Asked by the subagent {request.agent_type}".strip() if request.agent_id else ""
    return attrs.evolve(question, context=_lines(question.context, asker))


def _describe(request: Request, question_id: str, replaced: str | None) -> Question:
    given = request.tool_input
    blank = Question(id=question_id, kind="other", title="", options=_permissions(request))
    match request.tool_name:
        case "Bash":
            call = msgspec.convert(given, _Command)
            rest = {key: given[key] for key in given if key not in ("command", "description")}
            context = _lines(call.description, request.cwd and f"In {request.cwd}", _listed(rest))
            title = "Run this command?"
            return attrs.evolve(
                blank, kind="command", title=title, context=context, body=call.command
            )
        case "Edit":
            edit = msgspec.convert(given, _Edit)
            context = _lines(edit.file_path, "Wherever it occurs" if edit.replace_all else "")
            body = _diff(edit.old_string, edit.new_string, whole=True)
            title = "Make this edit?"
            return attrs.evolve(blank, kind="edit", title=title, context=context, body=body)
        case "Write":
            write = msgspec.convert(given, _Write)
            title = "Create this file?" if replaced is None else "Overwrite this file?"
            body = _diff(replaced or "", write.content, whole=False)
            return attrs.evolve(blank, kind="edit", title=title, context=write.file_path, body=body)
        case "ExitPlanMode":
            plan, title = msgspec.convert(given.get("plan"), str), "Go ahead with this plan?"
            return attrs.evolve(blank, kind="plan", title=title, body=plan, options=_verdicts())
        case "AskUserQuestion":
            return _form(blank, msgspec.convert(given.get("questions"), list[_Field]))
    return attrs.evolve(blank, title=f"Use {request.tool_name}?", body=_listed(given))


def _form(blank: Question, asked: list[_Field]) -> Question:
    fields = tuple(
        Field(
            question=one.question,
            header=one.header,
            multiple=one.multi_select,
            choices=tuple(
                FieldChoice(label=c.label, description=_lines(c.description, c.preview))
                for c in one.options
            ),
        )
        for one in asked
    )
    options = (attrs.evolve(ALLOW, label="Submit"), attrs.evolve(DECLINE, label="Do not answer"))
    title = fields[0].question if len(fields) == 1 else f"Claude has {len(fields)} questions"
    return attrs.evolve(blank, kind="form", title=title, fields=fields, options=options)


def _verdicts() -> tuple[Option, ...]:
    approvals = (
        Option(id=mode, label=label, effect="allow")
        if mode == "default"
        else Option(id=mode, label=label, effect="grant", scope=(_mode(mode, "session"),))
        for mode, label in PLAN_MODES.items()
    )
    return *approvals, attrs.evolve(DECLINE, label="Send back")


def _permissions(request: Request) -> tuple[Option, ...]:
    scope = tuple(line for _, lines in _grants(request) for line in lines)
    grant = Option(id="grant", label="Yes, and do not ask again", effect="grant", scope=scope)
    return (ALLOW, grant, DECLINE) if scope else (ALLOW, DECLINE)


def _grants(request: Request) -> Iterator[tuple[Json, list[str]]]:
    """Each suggested change of permissions with its scope, but none that cannot be put in words."""
    for update in request.permission_suggestions or ():
        try:
            lines = _scope(update)
        except (KeyError, TypeError, AttributeError):
            continue
        if lines:
            yield update, lines


def _scope(update: Json) -> list[str]:
    duration = DURATIONS[update["destination"]]
    match update["type"], update.get("behavior"):
        case "addRules", "allow":
            return [f"Allow {_rule(rule)} {duration}" for rule in update["rules"]]
        case "addDirectories", _:
            return [f"Allow access to all of {path} {duration}" for path in update["directories"]]
        case "setMode", _:
            return [_mode(update["mode"], update["destination"])]
    return []


def _rule(rule: Json) -> str:
    tool, content = rule["toolName"], rule.get("ruleContent")
    return f"{tool}({content})" if content else f"every use of {tool}"


def _mode(mode: str, destination: str) -> str:
    return f"{MODES[mode]}, {DURATIONS[destination]}"


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))


def _listed(inputs: Json) -> str:
    """Every input on a line of its own, with texts as they are."""

    def shown(value: Any) -> str:
        return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)

    return "\n".join(f"{key}: {shown(value)}" for key, value in inputs.items())


def _diff(before: str, after: str, *, whole: bool) -> str:
    """A unified diff with no file header. A `whole` one is of two excerpts, so it has no hunks."""
    if before.endswith("\n") == after.endswith("\n") or not (before and after):
        before, after = before.removesuffix("\n"), after.removesuffix("\n")
    old, new = (text.split("\n") if text else [] for text in (before, after))
    if len(old) + len(new) > MAX_COMPARED or old == new:
        return "\n".join([*(f"-{line}" for line in old), *(f"+{line}" for line in new)])
    lines = difflib.unified_diff(old, new, n=MAX_COMPARED if whole else 3, lineterm="")
    return "\n".join(list(lines)[3 if whole else 2 :])


def decision_for(request: Request, question: Question, answer: Answer) -> Json:
    """What the hook must print to give this answer."""
    decision: Json = {"behavior": "allow"}
    if answer.option == DECLINE.id and (reason := answer.text.strip()):
        decision = {"behavior": "deny", "message": f"The user said no, and added: {reason}"}
    elif answer.option == DECLINE.id:  # As at the desk, a bare No ends the turn.
        decision = {"behavior": "deny", "message": "The user said no.", "interrupt": True}
    elif question.kind == "plan":  # Without `updatedInput`, a plan or a form ignores the decision.
        mode = {"type": "setMode", "mode": answer.option, "destination": "session"}
        decision |= {"updatedInput": request.tool_input, "updatedPermissions": [mode]}
    elif question.kind == "form":
        answers = {
            field.question: ", ".join(
                [
                    *(field.choices[at].label for at in given.chosen),
                    *filter(str.strip, [given.text]),
                ]
            )
            for field, given in zip(question.fields, answer.fields, strict=True)
        }
        decision["updatedInput"] = request.tool_input | {"answers": answers}
    elif answer.option == "grant":
        decision["updatedPermissions"] = [update for update, _ in _grants(request)]
    return {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": decision}}
