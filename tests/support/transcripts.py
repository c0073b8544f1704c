"""Writers of each agent's store, with conversations made up for the tests."""

import datetime
import itertools
import json
import re
import sqlite3

from crook.bus.feed import now_ms


class Lines:
    def append(self, *records):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a") as file:
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


class Claude(Lines):
    kind = "claude"
    numbers = itertools.count(1)

    def __init__(self, home, cwd, session="one", path=None):
        self.home, self.cwd = home, str(cwd)
        self.path = (
            path
            or home
            / ".claude/projects"
            / re.sub("[^A-Za-z0-9]", "-", self.cwd)
            / f"{session}.jsonl"
        )

    def record(self, role, content, **more):
        return {
            "type": role,
            "cwd": self.cwd,
            "timestamp": datetime.datetime.now(datetime.UTC).isoformat(),
            "message": {"role": role, "content": content},
            **more,
        }

    def say(self, role, text):
        self.append(self.record(role, [{"type": "text", "text": text}]))

    def call(self, call_id, name, **inputs):
        self.append(
            self.record(
                "assistant", [{"type": "tool_use", "id": call_id, "name": name, "input": inputs}]
            )
        )

    def result(self, call_id, output="", *, ok=True, **details):
        block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self.append(self.record("user", [block | {"is_error": not ok}], toolUseResult=details))

    def use(self, name, output="", *, ok=True, **inputs):
        """A call and its result."""
        call_id = f"call{next(self.numbers)}"
        self.call(call_id, name, **inputs)
        self.result(call_id, output, ok=ok)

    def think(self, text):
        self.append(self.record("assistant", [{"type": "thinking", "thinking": text}]))

    def run(self, command, output):
        self.call("run", "Bash", command=command)
        self.result("run", output, ok=False)

    def add_task(self, number, subject):
        """This and `set_task` write what Claude Code 2.1.358 does."""
        call_id = f"call{next(self.numbers)}"
        self.call(call_id, "TaskCreate", subject=subject)
        said = f"Task #{number} created successfully: {subject}"
        self.result(call_id, said, task={"id": str(number), "subject": subject})

    def set_task(self, number, status=None, **inputs):
        call_id, task = f"call{next(self.numbers)}", str(number)
        self.call(call_id, "TaskUpdate", taskId=task, status=status, **inputs)
        change = {"statusChange": {"to": status}} if status else {}
        self.result(call_id, success=True, taskId=task, updatedFields=[], **change)

    def spawn(self):
        self.call("spawn", "Agent", description="Look around")
        child = Claude(
            self.home, self.cwd, path=self.path.with_suffix("") / "subagents/agent-child.jsonl"
        )
        child.path.parent.mkdir(parents=True)
        meta = {
            "agentType": "explorer",
            "description": "Look around",
            "toolUseId": "spawn",
            "spawnDepth": 1,
        }
        child.path.with_suffix(".meta.json").write_text(json.dumps(meta))
        return child

    def finish(self, child):
        told = "<task-notification><task-id>child</task-id>"
        told += "<status>completed</status></task-notification>"
        self.append(self.record("user", told))


class Codex(Lines):
    kind = "codex"

    def __init__(self, home, cwd, session="one", **meta):
        self.home, self.cwd, self.session = home, cwd, session
        self.path = home / f".codex/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{session}.jsonl"
        self.append({"type": "session_meta", "payload": {"id": session, "cwd": str(cwd), **meta}})
        self.item(
            "message",
            role="user",
            content=[{"type": "input_text", "text": "<environment_context>"}],
        )

    def item(self, kind, **payload):
        self.append({"type": "response_item", "payload": {"type": kind, **payload}})

    def say(self, role, text):
        self.append({"type": "event_msg", "payload": {"type": "agent_message", "message": text}})
        self.item("message", role=role, content=[{"type": "output_text", "text": text}])

    def run(self, command, output):
        self.item(
            "function_call",
            name="exec_command",
            call_id="run",
            arguments=json.dumps({"cmd": command}),
        )
        self.item(
            "function_call_output",
            call_id="run",
            output=f"Process exited with code 1\nOutput:\n{output}",
        )

    def spawn(self):
        self.item("function_call", name="spawn_agent", call_id="spawn", arguments="{}")
        self.item("function_call_output", call_id="spawn", output='{"agent_id":"child"}')
        return Codex(
            self.home, self.cwd, "child", parent_thread_id=self.session, agent_role="explorer"
        )

    def finish(self, child):
        child.append({"type": "event_msg", "payload": {"type": "task_complete"}})


class Opencode:
    kind = "opencode"
    numbers = itertools.count(10**6)

    def __init__(self, home, cwd, session="one", parent=None):
        self.home, self.cwd, self.session = home, cwd, session
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS session"
            " (id, parent_id, directory, time_created, time_updated);"
            "CREATE TABLE IF NOT EXISTS message (id PRIMARY KEY, session_id, time_created, data);"
            "CREATE TABLE IF NOT EXISTS part (id PRIMARY KEY, message_id, session_id, data);"
        )
        self.db.execute(
            "INSERT INTO session VALUES (?, ?, ?, ?, ?)",
            (session, parent, str(cwd), now_ms(), now_ms()),
        )

    def message(self, role, **times):
        self.current = f"msg_{next(self.numbers)}"
        data = json.dumps({"role": role, "time": {"created": 0, **times}})
        row = self.current, self.session, now_ms(), data
        self.db.execute("INSERT INTO message VALUES (?, ?, ?, ?)", row)
        self.db.execute("UPDATE session SET time_updated = ? WHERE id = ?", (row[2], self.session))

    def part(self, part_id=None, **data):
        part_id = part_id or f"prt_{next(self.numbers)}"
        self.db.execute(
            "INSERT OR IGNORE INTO part VALUES (?, ?, ?, ?)",
            (part_id, self.current, self.session, json.dumps(data)),
        )
        self.db.execute("UPDATE part SET data = ? WHERE id = ?", (json.dumps(data), part_id))
        return part_id

    def say(self, role, text):
        self.message(role, completed=1)
        self.part(type="text", text=text)

    def run(self, command, output, code=None):
        """Without an exit code, the tool itself has failed."""
        ran = {"status": "completed", "output": output, "metadata": {"exit": code}}
        state = {"status": "error", "error": output} if code is None else ran
        self.message("assistant", completed=1)
        self.part(
            type="tool", tool="bash", callID="run", state=state | {"input": {"command": command}}
        )

    def _task(self, part_id, status):
        state = {
            "status": status,
            "input": {"subagent_type": "explorer"},
            "metadata": {"sessionId": "child"},
        }
        return self.part(part_id, type="tool", tool="task", callID="spawn", state=state)

    def spawn(self):
        self.message("assistant")
        self.task = self._task(None, "running")
        return Opencode(self.home, self.cwd, "child", self.session)

    def finish(self, child):
        self._task(self.task, "completed")
        self.part(type="step-finish")


class Opencode2:
    """The rows are shaped as opencode 2.2.5 writes them."""

    kind = "opencode"
    numbers = itertools.count(1)

    def __init__(self, home, cwd, session="one", parent=None):
        self.home, self.cwd, self.session = home, cwd, session
        self.path = home / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, isolation_level=None)
        self.db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS session_v2"
            " (id, parent_id, directory, time_created, time_updated);"
            "CREATE TABLE IF NOT EXISTS session_message"
            " (id PRIMARY KEY, session_id, type, seq, time_created, data);"
        )
        row = session, parent, str(cwd), now_ms(), now_ms()
        self.db.execute("INSERT INTO session_v2 VALUES (?, ?, ?, ?, ?)", row)

    def message(self, kind, seq=None, *, completed=True, **data):
        """Add a message or, with its `seq`, write it anew."""
        seq, now = seq or next(self.numbers), now_ms()
        data["time"] = {"created": now} | ({"completed": now} if completed else {})
        row = f"msg_{seq}", self.session, kind, seq, now, json.dumps(data)
        self.db.execute("REPLACE INTO session_message VALUES (?, ?, ?, ?, ?, ?)", row)
        self.db.execute("UPDATE session_v2 SET time_updated = ? WHERE id = ?", (now, self.session))
        return seq

    def say(self, role, text):
        data = {"text": text} if role == "user" else {"content": [{"type": "text", "text": text}]}
        self.message(role, **data)

    def run(self, command, output, code=2):
        state = {"status": "completed", "input": {"command": command}, "metadata": {"exit": code}}
        state["content"] = [{"type": "text", "text": output}]
        call = {"type": "tool", "id": "run", "name": "shell", "state": state}
        self.message("assistant", content=[call])

    def _task(self, seq, status):
        state = {"status": status, "input": {"agent": "explorer"}}
        state["metadata"] = {"sessionID": "child"}
        call = {"type": "tool", "id": "spawn", "name": "subagent", "state": state}
        return self.message("assistant", seq, completed=status == "completed", content=[call])

    def spawn(self):
        self.task = self._task(None, "running")
        return Opencode2(self.home, self.cwd, "child", self.session)

    def finish(self, child):
        self._task(self.task, "completed")
