"""A transcript's tail, when the disk hangs."""

import threading

import trio

from crook.actors.adapters.system.choice import choose_system
from crook.actors.services.transcripts import tail
from crook.actors.services.transcripts.library import TranscriptLibrary
from tests.support.actors import make_pane
from tests.support.waiting import PATIENCE


async def test_it_can_be_cancelled_while_it_looks_at_a_hung_disk(rig, monkeypatch):
    hung, released, finished = trio.Event(), threading.Event(), threading.Event()

    def hang(paths):
        trio.from_thread.run_sync(hung.set)
        released.wait(PATIENCE)
        finished.set()
        return dict.fromkeys(paths)

    async def send(frame):
        pass

    monkeypatch.setattr(tail, "_stamps", hang)
    monkeypatch.setattr(tail, "MIN_GAP", 0)
    rig.show_panes(pane := make_pane(status="idle"))
    system = choose_system(portable=False)
    library = rig.start(TranscriptLibrary, rig.bus, system.open_file_watcher, system.processes)
    async with trio.open_nursery() as nursery:
        nursery.start_soon(tail.Tail(rig.bus, None, library, pane, send).run, None, "")
        await hung.wait()
        nursery.cancel_scope.cancel()
    assert not finished.is_set()
    released.set()
