"""A script that stands in for Claude Code, in the demo and in the tests. There is no model in it.

It is copied to a file called `claude`, so it imports only the standard library. It draws the
screens by which Herdr tells idle, working and blocked, and keeps a transcript and a session file
as Claude Code does. It has no hooks.

    ask ...     asks for permission, and waits for the answer
    ask twice   asks a second question straight after the first
    !COMMAND    runs a shell command
    /clear      starts a new conversation
"""

import codecs
import datetime
import json
import os
import re
import subprocess
import sys
import termios
import time
import tty
import uuid
from collections.abc import Iterator
from pathlib import Path

RULE, DASHES = "─" * 44, "╌" * 44
MODES = ("default mode on", "accept edits on", "plan mode on")
PASTE_START, PASTE_END, SHIFT_TAB, INTERRUPT = "\x1b[200~", "\x1b[201~", "\x1b[Z", "\x03"
KEY = re.compile(
    r"\x1b\[200~.*?\x1b\[201~|\x1b\[(?!200~)[0-9;]*[A-Z~]|\x1b(?!\[)|[^\x1b]", re.DOTALL
)
COMMAND = os.environ.get("STAND_IN_COMMAND", "rm -rf build && make")


def keys() -> Iterator[str]:
    """Yield each key from standard input. A whole paste comes as one key."""
    decoder, unread = codecs.getincrementaldecoder("utf-8")("replace"), ""
    while data := os.read(0, 65536):
        unread += decoder.decode(data)
        while match := KEY.match(unread):
            unread = unread[match.end() :]
            yield match[0]


class Agent:
    """The scripted agent's screen, its input and its transcript."""

    def __init__(self) -> None:
        self.keys = keys()
        self.said: list[str] = []
        self.mode = 0
        self.conversation = str(uuid.uuid4())
        self.pause = float(os.environ.get("STAND_IN_PAUSE", "1.5"))
        self.session_file = Path.home() / f".claude/sessions/{os.getpid()}.json"
        self.session: dict[str, object] = {"startedAt": time.time() * 1000, "cwd": os.getcwd()}

    def draw(self, *bottom: str, title: str = "✳") -> None:
        """Repaint the screen: the last few messages, and then the lines of `bottom`."""
        lines = ["A scripted stand-in for an agent. No model runs here.", "", *self.said[-8:], ""]
        name = os.environ.get("STAND_IN_TITLE", "Scripted agent")
        screen = "\r\n".join(line[:90] for line in (*lines, *bottom))
        sys.stdout.write(f"\x1b]0;{title} {name}\x07\x1b[H\x1b[2J{screen}")
        sys.stdout.flush()

    def report(self, status: str, **more: object) -> None:
        """Rewrite the session file."""
        self.session |= {"sessionId": self.conversation, "status": status, **more}
        self.session["statusUpdatedAt"] = time.time() * 1000
        self.session_file.parent.mkdir(parents=True, exist_ok=True)
        self.session_file.write_text(json.dumps(self.session))

    def log_event(self, **event: str) -> None:
        """Append an event to the file that STAND_IN_LOG names, for tests to read."""
        if log := os.environ.get("STAND_IN_LOG"):
            with open(log, "a") as file:
                print(json.dumps({"pane": os.environ.get("HERDR_PANE_ID"), **event}), file=file)

    def record(self, role: str, content: object) -> None:
        """Append a message to the transcript, where Claude Code would keep it."""
        folder = Path.home() / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", os.getcwd())
        folder.mkdir(parents=True, exist_ok=True)
        line = {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
            "cwd": os.getcwd(),
            "message": {"role": role, "content": content},
        }
        with (folder / f"{self.conversation}.jsonl").open("a") as file:
            print(json.dumps(line), file=file)

    def say(self, text: str) -> None:
        """Add a reply to the screen and to the transcript."""
        self.said.append(f"⏺ {text}")
        self.record("assistant", [{"type": "text", "text": text}])

    def read_prompt(self) -> str | None:
        """Read keys up to Enter. Return None at the end of input, or after Ctrl-C twice."""
        typed, interrupted = "", False
        self.report("idle")
        while True:
            shown = re.sub(r"^/clear\b", "\x1b[34m\\g<0>\x1b[39m", " ".join(typed.split()))
            self.draw(RULE, f"❯ {shown}", RULE, f"  ⏵⏵ {MODES[self.mode]}")
            key = next(self.keys, None)
            if key is None or (key == INTERRUPT and interrupted):
                return None
            interrupted = key == INTERRUPT
            if key == "\r":
                return typed
            if key == SHIFT_TAB:
                self.mode = (self.mode + 1) % len(MODES)
            elif key == "\x7f":
                typed = typed[:-1]
            elif key.startswith(PASTE_START) or key.isprintable():
                typed += key.removeprefix(PASTE_START).removesuffix(PASTE_END)

    def ask(self, command: str) -> bool:
        """Show a permission dialog, and return whether it was allowed."""
        asked = (RULE, " Bash command", "", DASHES, f" {command}", DASHES, "")
        menu = (" Do you want to proceed?", " ❯ 1. Yes", "   2. No", "")
        self.draw(*asked, *menu, " tab to amend · esc to cancel")
        self.report("waiting")
        answer = next(key for key in self.keys if key in ("\r", "1", "2", "\x1b", INTERRUPT))
        self.log_event(answer=answer)
        self.report("busy")
        return answer in ("\r", "1")

    def work(self) -> None:
        """Look busy for a moment."""
        self.draw("✻ Thinking… (esc to interrupt)", title="⠂")
        time.sleep(self.pause)

    def use_tool(self, command: str, output: str, *, ok: bool) -> None:
        """Record a Bash call and its result in the transcript."""
        call = {"type": "tool_use", "id": str(uuid.uuid4()), "name": "Bash"}
        self.record("assistant", [{**call, "input": {"command": command}}])
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": output}
        self.record("user", [{**result, "is_error": not ok}])

    def handle(self, prompt: str) -> None:
        """Act on one prompt."""
        if prompt == "/clear":
            self.conversation, self.said = str(uuid.uuid4()), []
        self.record("user", prompt)
        self.report("busy", promptedAt=time.time() * 1000)
        self.said.append(f"> {' '.join(prompt.split())}")
        self.work()
        if prompt.startswith("ask"):
            allowed = self.ask(COMMAND) and (prompt != "ask twice" or self.ask("git push"))
            self.work()
            self.use_tool(COMMAND, "Pretended to." if allowed else "Refused.", ok=allowed)
            self.say("Done. Nothing was really run." if allowed else "All right, I left it.")
        elif prompt.startswith("!"):
            done = subprocess.run(prompt[1:], shell=True, input="", capture_output=True, text=True)
            self.use_tool(prompt[1:], done.stdout + done.stderr, ok=done.returncode == 0)
            self.say("I ran it.")
        else:
            self.say("I am only a script, so I did nothing. A **real** agent would get to work.")

    def run(self) -> None:
        if len(sys.argv) > 1:
            self.handle(sys.argv[1])
        while (prompt := self.read_prompt()) is not None:
            self.log_event(prompt=prompt)
            if prompt.strip():
                self.handle(prompt.strip())


def install(folder: Path) -> None:
    """Put this script in `folder` as `claude`."""
    folder.mkdir(parents=True, exist_ok=True)
    script = folder / "claude"
    script.write_text(f"#!{os.path.realpath(sys.executable)} -IS\n{Path(__file__).read_text()}")
    script.chmod(0o755)


if __name__ == "__main__":
    before = termios.tcgetattr(0)
    tty.setraw(0)
    sys.stdout.write("\x1b[?2004h")
    agent = Agent()
    try:
        agent.run()
    finally:
        agent.session_file.unlink(missing_ok=True)
        sys.stdout.write("\x1b[?2004l\x1b]0;\x07\x1b[H\x1b[2J")
        termios.tcsetattr(0, termios.TCSADRAIN, before)
