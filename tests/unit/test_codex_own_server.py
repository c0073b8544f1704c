import json
import os

from crook.actors.adapters.agents.codex.own_server import own_thread

OLD, NEW, CHILD = (f"01a2b42{n}-d9db-7c13-8ad1-f0ec08ae8ec1" for n in "def")


def lock(thread):
    return f"/home/me/.codex/thread-writer-locks/{thread}.lock"


def rollout(folder, thread, written, parent=None):
    path = folder / f"rollout-2026-12-26T21-07-13-{thread}.jsonl"
    path.write_text(json.dumps({"payload": {"id": thread, "parent_thread_id": parent}}) + "\n")
    os.utime(path, (written, written))
    return str(path)


def test_a_client_of_the_shared_server_has_none():
    assert own_thread(["/home/me/.codex/state_5.sqlite"], "shop") is None


def test_a_new_thread_is_shown_before_its_first_prompt(tmp_path):
    assert own_thread([lock(OLD)], "⠙ shop") == (OLD, True, "")
    assert own_thread([lock(OLD), rollout(tmp_path, OLD, 1), lock(NEW)], "shop") == (NEW, True, "")


def test_of_several_it_is_the_last_written_and_never_a_subagents(tmp_path):
    files = [
        lock(OLD),
        lock(NEW),
        lock(CHILD),
        rollout(tmp_path, OLD, 2),
        rollout(tmp_path, NEW, 1),
    ]
    assert own_thread(files, "task | shop") == (OLD, False, "")
    files.append(rollout(tmp_path, CHILD, 3, parent=OLD))
    assert own_thread(files, "task | shop") == (OLD, False, "")


def test_its_latest_turn_is_a_receipt(tmp_path):
    path = rollout(tmp_path, OLD, 1)
    with open(path, "a") as file:
        for turn in ("21:32:50.343Z", "21:33:02.100Z"):
            print(json.dumps({"timestamp": turn, "payload": {"type": "task_started"}}), file=file)
    assert own_thread([path], "fix | shop").last_turn == "21:33:02.100Z"
