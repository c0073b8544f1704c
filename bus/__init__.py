"""The bus: typed tables of facts, each with one owner. No I/O happens here.

It promises that:

- Publishing is synchronous and never waits, so nobody sees half of a change.
- Publishing an equal value wakes nobody. Facts therefore hold no timestamps.
- A subscriber learns which keys changed and then reads the present state. A slow one skips
  values, ends on the latest, and holds at most one entry per key.
- Unknown is not empty: a scope is loading, live or unavailable, and `get` returns live facts only.

It does not promise that a subscriber sees every value, nor any order between keys.
"""

from crook.bus.flag import Flag
from crook.bus.rounds import Rounds
from crook.bus.subscription import Changes, Subscription, wait_until
from crook.bus.table import Status, Table
from crook.bus.tables import Bus

__all__ = ["Bus", "Changes", "Flag", "Rounds", "Status", "Subscription", "Table", "wait_until"]
