"""What an entry quotes of an agent. No I/O."""

import re

from crook.actors.support.markdown import MAX_QUOTED, plain_start
from crook.actors.support.text import one_line
from crook.bus.facts.questions import Question

_DIFF_FILE = re.compile(r"^\+\+\+ (?:b/)?(?!/dev/null)(.+)", re.MULTILINE)


def quote_question(question: Question) -> str:
    """The question on one line, with what it is about: a title is often just "Proceed?"."""
    if question.fields:
        return one_line(" ".join(field.question for field in question.fields), MAX_QUOTED)
    subject = ""
    if question.kind == "plan":
        subject = plain_start(question.body)
    elif question.kind == "edit":
        files = _DIFF_FILE.findall(question.body)
        subject = ", ".join(file for file in files if file.split("/")[-1] not in question.title)
    elif question.kind != "unreadable":
        subject = question.body
    return one_line(f"{question.title} {subject}", MAX_QUOTED)
