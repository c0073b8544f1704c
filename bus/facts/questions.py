"""What an agent asks. These go on the wire as they are, so their docstrings are for clients too."""

from typing import Literal

import attrs

QuestionKind = Literal["command", "edit", "plan", "form", "other", "unreadable"]
Effect = Literal["allow", "grant", "decline", "choose"]


@attrs.frozen(kw_only=True)
class Option:
    """One answer. To `allow` is for this once, and a `grant` lasts: `scope` lists all it covers.

    With `takes_text`, the answer may carry a comment for the agent.
    """

    id: str
    label: str
    effect: Effect
    description: str = ""
    scope: tuple[str, ...] = ()
    takes_text: bool = False


@attrs.frozen(kw_only=True)
class FieldChoice:
    """One of a field's choices."""

    label: str
    description: str = ""


@attrs.frozen(kw_only=True)
class Field:
    """One question of a form. It takes one choice or `multiple`, and perhaps text of one's own."""

    question: str
    header: str = ""
    choices: tuple[FieldChoice, ...] = ()
    multiple: bool = False
    takes_text: bool = True


@attrs.frozen(kw_only=True)
class Question:
    """What an agent waits for. Each asking has an `id` of its own, even with the same words.

    By `kind`, `body` is the whole command, a unified diff, a plan in Markdown, or plain text. For
    `unreadable` it is part of the screen as it is, and no option says yes. A `form` is submitted
    by its `allow` option, with an answer for each of its `fields`. `context` is what the agent
    gives beside it, such as its reason.
    """

    id: str
    kind: QuestionKind
    title: str
    context: str = ""
    body: str = ""
    options: tuple[Option, ...] = ()
    fields: tuple[Field, ...] = ()
