"""Running a job again, in real shells."""

import json
import re
from pathlib import Path

from tests.support import needs
from tests.support.herdr import PAGE_SERVER, PYTHON, free_port
from tests.support.waiting import eventually_sync

# zsh's and fish's have two lines and a right-hand part.
START_UP = {
    ".zshrc": "PROMPT=$'%~\\n$ '\nRPROMPT='[%?]'\n",
    ".config/fish/config.fish": (
        "function fish_prompt; echo $PWD; echo '$ '; end\n"
        "function fish_right_prompt; echo right; end\n"
    ),
    ".local/share/fish/generated_completions/none": "",  # Or fish would go and make them.
}
SHELLS = ("bash", "dash", "zsh", "fish")
# What is typed, the obstacle, and the shells in which that looks enough like a prompt for Ctrl-C.
NOT_EMPTY = [
    ("echo half", "already typed", SHELLS),
    ("echo 'open\r", "rest of a command|already typed", SHELLS),
    ("read answer\r", "waiting for an answer|already typed", ("dash", "fish")),
    ("echo $(sleep 60)\r", "still running|already typed|busy", ()),
    ("sleep 60\r", "busy", ()),
]


def is_empty(pane):
    last = pane.screen().rstrip().rpartition("\n")[2]
    return last[:10].strip() == "$" and pane.at_prompt()


def run(daemon, pane, key=None, /, **body):
    body = {"pane": pane.id, "terminal_id": pane.record["terminal_id"], **body}
    headers = {"Idempotency-Key": key} if key else {}
    return daemon.request("POST", "/pane/run", headers=headers, content=json.dumps(body))


def test_a_server_is_restarted_as_typed_and_only_at_an_empty_prompt(herdr, daemon, home, repo):
    (repo / "web").mkdir()
    # So that the line does not wrap: fish garbles one if Herdr resizes the pane as it starts.
    (repo / "web/python").symlink_to(PYTHON)
    (repo / "web/serve.py").symlink_to(PAGE_SERVER)
    for name, text in START_UP.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    watcher = daemon.watch("?actions=run_command,open_url,show_note,start_agent")
    for shell in SHELLS:
        pane = herdr.open(repo)
        pane.run(f"clear; echo in-$((6*7)); PS1='$ ' exec {needs.program(shell)}")
        eventually_sync(lambda pane=pane: "in-42" in pane.screen() and is_empty(pane))
        restart_a_server(daemon, watcher, pane)
        refuse_each_busy_prompt(daemon, pane, f"{repo}/web", shell)


def restart_a_server(daemon, watcher, pane):
    port = free_port()
    line = f"MODE='a b' ./python -IS serve.py 127.0.0.1 {port}"
    pane.run(f"cd web && {line}")
    watcher.chip(pane, "dev_server_local")
    pane.interrupt()
    (chip,) = watcher.kinds(pane, "run_again")
    assert (chip["label"], chip["params"]["command"]) == (f"Restart :{port}", line)
    assert [chip["kind"] for chip in daemon.row(pane)] == ["shell_idle"]

    eventually_sync(lambda: is_empty(pane))
    assert run(daemon, pane, **chip["params"]).status_code == 200
    watcher.kinds(pane, "dev_server_local")
    assert pane.job().environ()["MODE"] == "a b"


def refuse_each_busy_prompt(daemon, pane, directory, name):
    shell = {"directory": directory, "terminal_id": pane.record["terminal_id"]}
    for typed, sentences, shells in NOT_EMPTY:
        is_offered = name in shells
        pane.interrupt()
        eventually_sync(lambda: is_empty(pane))
        pane.call("pane.send_text", text=typed)

        def is_in_the_way(sentences=sentences, is_offered=is_offered):
            found = daemon.json("/pane/prompt", pane=pane.id, **shell)
            return re.search(sentences, found["obstacle"]) and found["can_interrupt"] == is_offered

        eventually_sync(is_in_the_way)
        reply = run(daemon, pane, command="touch ran", interrupt=not is_offered, **shell)
        assert reply.status_code == 409
    assert "touch" not in pane.screen()
    assert not pane.at_prompt()

    pane.interrupt()
    eventually_sync(lambda: is_empty(pane))
    last_words = "rm dead; echo; echo last words | tr a-z A-Z"
    pane.run(f"sh -c '(until [ -e dead ]; do sleep 0.05; done; {last_words}) &'")
    eventually_sync(lambda: "dead" in pane.screen() and is_empty(pane))
    Path(directory, "dead").touch()
    eventually_sync(lambda: "LAST WORDS" in pane.screen())
    assert run(daemon, pane, command="echo $PWD.", interrupt=True, **shell).status_code == 200
    eventually_sync(lambda: f"{directory}." in pane.screen())


def test_npm_gets_its_arguments_back_and_a_run_that_nobody_watched_counts(herdr, daemon, repo):
    needs.program("npm")
    (repo / "package.json").write_text('{"scripts": {"test": "sleep 0.5; echo"}}')
    (repo / "Makefile").write_text("test:\n\t@echo passed\n")
    pane = herdr.open(repo)
    eventually_sync(lambda: "has not seen" in daemon.why_not(pane, "run_again"))

    def offered():
        return [chip["params"]["command"] for chip in daemon.row(pane, actions="run_command")]

    pane.run("make test")
    eventually_sync(lambda: "passed" in pane.screen() and is_empty(pane))
    eventually_sync(lambda: offered() == ["make test"])
    pane.run(line := "npm test --no-update-notifier -- -t 'a b' | cat")
    eventually_sync(lambda: offered() == [line])
    pane.run("API_TOKEN=hunter2 make test")
    eventually_sync(lambda: "secret" in (daemon.why_not(pane, "run_again") or ""))
    assert "hunter2" not in daemon.log()


def test_a_command_runs_once_where_it_was_meant_to(herdr, start_daemon, repo):
    pane, daemon = herdr.open(repo), start_daemon(config='chips.disable = ["run_again"]')
    asked = {"command": "echo once >> log", "directory": str(repo)}
    for change, status, sentence in [
        ({"terminal_id": "another"}, 409, "another terminal"),
        ({"directory": "/tmp"}, 409, f"is now in {repo}"),
        ({"command": "a\nb"}, 400, "one line"),
        ({"terminal_id": ""}, 400, "terminal_id"),
        ({"directory": "/no/such", "new_shell": True}, 400, "not a directory"),
    ]:
        reply = run(daemon, pane, **asked | change)
        assert (reply.status_code, sentence in reply.text) == (status, True), reply.text
    assert [run(daemon, pane, "tap", **asked).status_code for _ in range(2)] == [200, 200]
    pane.reach_prompt()
    assert (repo / "log").read_text() == "once\n"

    pane.run("set -o vi; PS1='vi$ '; bind 'set show-mode-in-prompt on'")
    eventually_sync(lambda: "(ins)vi$" in pane.screen())
    pane.call("pane.send_text", text="\x1b")
    eventually_sync(lambda: "(cmd)vi$" in pane.screen())
    asked["command"] = "v=1; echo twice >> log"  # There, `v` would open an editor.
    assert "vi's command mode" in run(daemon, pane, **asked).text
    assert pane.screen().rstrip().endswith("(cmd)vi$")
    assert run(daemon, pane, **asked, interrupt=True).status_code == 200
    eventually_sync(lambda: (repo / "log").read_text() == "once\ntwice\n")

    pane.run("PS1='$ '; bind 'set show-mode-in-prompt off'; printf '^C'")
    eventually_sync(lambda: pane.screen().rstrip().endswith("^C$"))
    assert run(daemon, pane, **asked).status_code == 200
    assert f"^C$ {asked['command']}\n" in pane.screen()
