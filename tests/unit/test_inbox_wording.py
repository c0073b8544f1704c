"""The lines of the inbox: tasks, last words, what an agent is doing, and what a shell runs."""

import json

import pytest

from crook.actors.observers.shells.spoken import spoken_command
from crook.actors.services.inbox import skimming
from crook.actors.services.inbox.titles import best_task, task_in_title
from crook.actors.support.secrets import shown_command
from tests.support.transcripts import Claude, Codex


@pytest.mark.parametrize(
    ("kind", "title", "task"),
    [
        ("claude", "Fix login redirect", "Fix login redirect"),
        ("claude", "✳ Claude API retries", "Claude API retries"),
        ("claude", "修复登录", "修复登录"),
        *(("claude", title, "") for title in ("Claude Code", "✳ Claude Code", "", "⠋", "shop")),
        *(("claude", title, "") for title in ("me@box: ~/shop", "claude --resume", "~/shop")),
        ("codex", "⠋ Fix login redirect | shop", "Fix login redirect"),
        ("codex", "[ ! ] Action Required | Fix a | b | shop", "Fix a | b"),
        *(("codex", title, "") for title in ("shop", "⠋ shop", "/review | shop")),
        ("opencode", "OC | Add a basket", "Add a basket"),
        ("opencode", "OpenCode", ""),
        ("gemini", "◇  Ready (shop)", ""),
    ],
)
def test_a_title_is_a_task_unless_it_names_the_agent_or_the_place(kind, title, task):
    assert task_in_title(kind, title, "/home/me/shop") == task


def test_a_title_that_is_a_cut_prompt_gives_way_to_the_prompt():
    assert best_task("fix the ...", "", "fix the login") == "fix the login"
    assert best_task("Wait...", "fix the login") == "Wait..."


@pytest.mark.parametrize(
    ("arguments", "spoken"),
    [
        ("node /usr/lib/node_modules/npm/bin/npm-cli.js run dev", "npm run dev"),
        ("node /usr/bin/npm run dev", "npm run dev"),
        ("node /shop/.yarn/releases/yarn-4.1.0.cjs dev", "yarn dev"),
        ("node --no-warnings /shop/node_modules/tsx/dist/cli.mjs a.ts", "tsx a.ts"),
        ("node /shop/node_modules/.bin/vite --port 3000", "vite --port 3000"),
        ("/shop/.venv/bin/python3.12 /shop/.venv/bin/pytest -x", "pytest -x"),
        ("/usr/bin/python3 -m http.server", "python3 -m http.server"),
        ("/bin/bash ./deploy.sh prod", "./deploy.sh prod"),
        ("node server.js", "node server.js"),
        ("tail -f /var/log/syslog", "tail -f syslog"),
        ("tail -f /dev/null", "tail -f /dev/null"),
        ("serve --api-key abc --port 1", "serve --api-key …"),
    ],
)
def test_a_command_reads_as_it_was_typed(arguments, spoken):
    assert spoken_command(arguments.split()) == spoken


def test_so_does_the_title_that_npm_puts_in_place_of_its_arguments():
    assert spoken_command(["npm exec vite", "", ""]) == "npx vite"


@pytest.mark.parametrize(
    "line",
    [
        "API_KEY='a hunter2' npm start",
        "psql postgres://me:hunter2@db/x",
        'curl -H "Authorization: Bearer hunter2" x',
        "curl -u me:hunter2 x",
        "mongosh -u me -p hunter2",
        "openssl enc -pass pass:hunter2",
        "curl https://hooks.example/services/T0/B0/hunter2hunter2hunter2abc",
        "mysql -u root -phunter2",
        "docker exec db /usr/bin/mongodump -p hunter2",
        "docker run --rm mongo:latest mongosh -u root -p hunter2",
        "docker exec db-test mongodump -p hunter2",
        "mysql -e 'use a; show tables' -phunter2",
        "docker login -u me -p hunter2",
        "az login --service-principal -p hunter2",
        "openssl rsa -passin pass:hunter2",
        "sshpass -p hunter2 ssh box",
        "deploy ghp_hunter2hunter2hunter2",
        "cd x && TOKEN=hunter2 make",
    ],
)
def test_a_command_is_cut_before_a_secret(line):
    shown = shown_command(line, 80)
    assert shown
    assert "hunter2" not in shown


@pytest.mark.parametrize("line", ["docker run -u 1000:1000 -p 80:80 x", "pytest -p no:xdist"])
def test_but_not_before_what_only_resembles_one(line):
    assert shown_command(line, 80) == line


def skimmer_of(transcript):
    return skimming.FileSkimmer(str(transcript.path), skimming.PARSERS[transcript.kind])


def result(transcript, call_id, output=""):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": output}
    transcript.append(transcript.record("user", [block]))


def test_the_first_prompt_is_the_first_that_asks_for_something(home):
    claude = Claude(home, "/shop")
    for text in ("<command-name>/model</command-name>", "<system-reminder>x</system-reminder>"):
        claude.say("user", text)
    claude.say("user", "<bash-input>ls</bash-input>")
    skimmer = skimmer_of(claude)
    assert skimmer.read().first_prompt == ""
    claude.say("user", "[Image #1] /src/app.ts is\nbroken")
    claude.say("user", "go on")
    claude.append({"type": "custom-title", "customTitle": "Mine"}, {"aiTitle": "Its own"})
    assert (skimmer.read().first_prompt, skimmer.read().title) == ("/src/app.ts is broken", "Mine")


def test_it_is_doing_its_open_call_or_else_its_todo_or_else_thinking(home):
    claude = Claude(home, "/shop")
    claude.say("user", "go")
    skimmer = skimmer_of(claude)
    assert skimmer.read().doing == "Thinking"
    claude.call("a", "TodoWrite", todos=[{"status": "in_progress", "activeForm": "Testing"}])
    result(claude, "a")
    claude.call("b", "Bash", command="cd /shop && CI=1 npm test\necho done")
    assert skimmer.read().doing == "Running npm test"
    claude.call("c", "Edit", file_path="/shop/app.ts")
    assert skimmer.read().doing == "Editing app.ts"
    result(claude, "b")
    result(claude, "c", "x" * 2 * skimming.MAX_LINE)
    assert skimmer.read().doing == "Testing"
    claude.call("d", "TaskCreate", subject="Ship", activeForm="Shipping")
    result(claude, "d", "Task #1 created successfully: Ship")
    claude.call("e", "TaskUpdate", taskId="1", status="in_progress")
    result(claude, "e")
    assert skimmer.read().doing == "Shipping"
    claude.say("user", "something else")
    assert skimmer.read().doing == "Thinking"


def test_only_the_ends_of_a_large_file_are_parsed_and_then_only_what_is_new(home):
    codex, parsed = Codex(home, "/shop"), []
    codex.say("user", "Add a basket")
    for _ in range(500):
        codex.run("make", "x" * 10_000)
    codex.say("assistant", "Added.")

    def parse(record):
        parsed.append(record)
        return skimming.PARSERS["codex"](record)

    skimmer = skimming.FileSkimmer(str(codex.path), parse)
    assert (skimmer.read().first_prompt, skimmer.read().says) == ("Add a basket", "Added.")
    assert len(parsed) < 50

    parsed.clear()
    said = {"type": "message", "role": "assistant", "content": [{"text": "é"}]}
    line = (json.dumps({"type": "response_item", "payload": said}) + "\n").encode()
    for part, says in ((line[:-7], "Added."), (line[-7:], "é")):
        with codex.path.open("ab") as file:
            file.write(part)
        assert skimmer.read().says == says
    assert len(parsed) == 1

    codex.path.unlink()
    Codex(home, "/shop").say("user", "Start again")
    assert (skimmer.read().first_prompt, skimmer.read().says) == ("Start again", "")
