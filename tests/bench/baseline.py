"""The cached design that crook is compared with: baseline.py HERDR_SOCKET.

lsof and ps are cached for 5 s, the pane map for 30 s and rows for 6 s. git runs on each miss, and
every pane is polled once a second. The polls are calls within this process, which spares the
baseline all the cost of HTTP. It prints each row that changes.
"""

import json
import os
import random
import sys

import trio

from crook.actors.adapters.herdr.client import HerdrClient, HerdrError

herdr = HerdrClient(sys.argv[1])


def cached(seconds):
    def decorate(read):
        entries, locks = {}, {}

        async def get(*key):
            async with locks.setdefault(key, trio.Lock()):
                if key not in entries or trio.current_time() > entries[key][0]:
                    value = await read(*key)
                    entries[key] = trio.current_time() + seconds, value
                return entries[key][1]

        return get

    return decorate


async def run(*command):
    done = await trio.run_process(command, capture_stdout=True, capture_stderr=True, check=False)
    return done.stdout.decode().strip()


async def process_info(pane):
    return (await herdr.call("pane.process_info", {"pane_id": pane}))["process_info"]


async def pane_ids():
    return [pane["pane_id"] for pane in (await herdr.call("pane.list"))["panes"]]


@cached(30)
async def pane_of_shell():
    return {(await process_info(pane))["shell_pid"]: pane for pane in await pane_ids()}


@cached(5)
async def ports_of_pane():
    listing = await run("lsof", "-nP", "-iTCP", "-sTCP:LISTEN", "-Fpn")
    rows = (await run("ps", "-axo", "pid=,ppid=")).splitlines()
    parents, shells, found = dict(map(int, row.split()) for row in rows), await pane_of_shell(), {}

    async def probe(pid, port):
        with trio.move_on_after(0.4):
            try:
                async with await trio.open_tcp_stream("127.0.0.1", port) as stream:
                    await stream.send_all(b"GET / HTTP/1.0\r\nHost: localhost\r\n\r\n")
                    if not (await stream.receive_some()).startswith(b"HTTP/"):
                        return
            except (OSError, trio.BrokenResourceError):
                return
            while pid > 1 and pid not in shells:
                pid = parents.get(pid, 1)
            found.setdefault(shells.get(pid), []).append(port)

    async with trio.open_nursery() as nursery:
        for line in listing.splitlines():
            if line.startswith("p"):
                pid = int(line[1:])
            elif line.startswith("n"):
                nursery.start_soon(probe, pid, int(line.rpartition(":")[2]))
    return found


async def agent_chips(git):
    branch, remote = await git("symbolic-ref", "--quiet", "--short", "HEAD"), await git("remote")
    await git("rev-parse", "--abbrev-ref", "@{u}")
    default = await git("symbolic-ref", f"refs/remotes/{remote}/HEAD")
    ahead = int((await git("rev-list", "--left-right", "--count", f"{default}...HEAD")).split()[1])
    changed = (await git("status", "--porcelain=v1", "-z", "--untracked-files=all")).count("\0")
    if os.path.exists(os.path.join(await git("rev-parse", "--absolute-git-dir"), "MERGE_HEAD")):
        return ["git_conflict"]
    wants_pr = not default.endswith(f"/{branch}") and (ahead or changed)
    return ["git_dirty"] * bool(changed) + ["create_pr"] * bool(wants_pr)


@cached(6)
async def row(pane):
    info = await process_info(pane)
    try:
        cwd, has_agent = (await herdr.call("agent.get", {"target": pane}))["agent"]["cwd"], True
    except HerdrError:
        cwd = next((p["cwd"] for p in info["foreground_processes"] if "cwd" in p), "/")
        has_agent = False

    async def git(*arguments):
        return await run("git", "--no-optional-locks", "-C", cwd, *arguments)

    kinds = ["dev_server_local" for _ in (await ports_of_pane()).get(pane, ())]
    if await git("rev-parse", "--show-toplevel"):
        if has_agent:
            kinds += await agent_chips(git)
        elif info["shell_pid"] == info["foreground_process_group_id"]:
            kinds.append("shell_idle")
    return [{"kind": kind} for kind in kinds]


async def poll(pane):
    await trio.sleep(random.random() * 6)
    told, due = None, trio.current_time()
    while True:
        if (chips := await row(pane)) != told:
            print(json.dumps({"type": "row", "pane": pane, "suggestions": chips}), flush=True)
            told = chips
        await trio.sleep_until(due := due + 1)


async def main():
    async with trio.open_nursery() as nursery:
        for pane in await pane_ids():
            nursery.start_soon(poll, pane)


trio.run(main)
