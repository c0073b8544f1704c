"""The bus: typed tables of facts, each with one owner. No I/O happens here.

It promises that:

- A table has one writer. Holding the bus gives only the right to read.
- Publishing is synchronous and never waits, so nobody sees half of a change. It runs none of a
  subscriber's code.
- Publishing an equal value wakes nobody. Facts therefore never say when they were read.
- A subscriber learns which keys changed and then reads the present state. A slow one skips
  values, ends on the latest, and holds at most one entry per key.
- Unknown is not empty: a scope is loading, live or unavailable, and `get` returns live facts only.

It does not promise any order between keys, nor that a subscriber sees every value. One that asks
for a table's history does, unless it falls thousands of changes behind.
"""

from crook.bus.flag import Flag
from crook.bus.rounds import Rounds
from crook.bus.subscription import Changes, Subscription, wait_until
from crook.bus.table import Status, Table, Writer
from crook.bus.tables import Bus

__all__ = [
    "Bus",
    "Changes",
    "Flag",
    "Rounds",
    "Status",
    "Subscription",
    "Table",
    "Writer",
    "wait_until",
]
