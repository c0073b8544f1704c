"""TranscriptLibrary as an actor: the file watches that it lends to each open conversation."""

import trio

from crook.actors.services.transcripts.library import TranscriptLibrary


class QuietWatcher:
    closed = False

    async def changes(self):
        await trio.sleep_forever()

    def close(self):
        self.closed = True


async def test_a_crash_ends_the_lent_watches_and_those_who_ask_then_get_new_ones(rig):
    library, lent = rig.start(TranscriptLibrary, rig.bus, QuietWatcher), []

    async def borrow():
        lent.append(await library.watches())

    await borrow()
    await rig.crash(library)
    rig.nursery.start_soon(borrow)
    await rig.settle()
    assert len(lent) == 1
    await rig.restart(library)
    states = [(watches.watcher.closed, ended.is_set()) for watches, ended in lent]
    assert states == [(True, True), (False, False)]
