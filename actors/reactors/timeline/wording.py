"""What an entry quotes of an agent. No I/O."""

import re

from crook.actors.support.text import one_line
from crook.bus.facts.questions import Question

MAX_SAID = 200
_MARKS = re.compile(
    r"^ *(?:#{1,6} |```.*|> |[-*] \[[ xX]\] |[-|: ]{3,}$)|\*\*(?=[\w`\[])|(?<=[\w.:`)!?])\*\*|`",
    re.MULTILINE,
)
_LINK = re.compile(r"!?\[([^\[\]]*)\]\((?=[^)]*[./])(?:[^()\s]|\([^()\s]*\))*\)")
_DIFF_FILE = re.compile(r"^\+\+\+ (?:b/)?(?!/dev/null)(.+)", re.MULTILINE)


def quote_message(markdown: str) -> str:
    """The start of a message on one line, without Markdown's commonest marks."""
    return one_line(_LINK.sub(r"\1", _MARKS.sub("", markdown[: MAX_SAID * 10])), MAX_SAID)


def quote_question(question: Question) -> str:
    """The question on one line, with what it is about: a title is often just "Proceed?"."""
    if question.fields:
        return one_line(" ".join(field.question for field in question.fields), MAX_SAID)
    subject = ""
    if question.kind == "plan":
        subject = quote_message(question.body)
    elif question.kind == "edit":
        files = _DIFF_FILE.findall(question.body)
        subject = ", ".join(file for file in files if file.split("/")[-1] not in question.title)
    elif question.kind != "unreadable":
        subject = question.body
    return one_line(f"{question.title} {subject}", MAX_SAID)
