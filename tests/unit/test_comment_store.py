import contextlib

import attrs
import pytest

from crook.actors.adapters.database import Database, StorageError
from crook.actors.services.comments import store as module
from crook.actors.services.comments.anchors import Text, anchor_at
from crook.actors.services.comments.comment import Comment
from crook.actors.services.comments.store import DELETED, CommentStore
from crook.actors.support.errors import Busy, Conflict


@pytest.fixture
def database(home):
    with contextlib.closing(Database(str(home / "crook.db"))) as opened:
        yield opened


@pytest.fixture
def store(database):
    return CommentStore(database)


def comment(name, root="/shop"):
    anchor = anchor_at(Text(["a", "}", "b", "}"]), 2)
    return Comment(id=name, text="Why?", root=root, path="caf\udce9", anchor=anchor)


def saying(text):
    return lambda old: attrs.evolve(old, text=text)


async def test_a_change_needs_the_latest_version_unless_it_is_a_repeat(store):
    await store.add(comment("a"))
    for _ in range(2):
        await store.update("a", 1, saying("Mine"))
    with pytest.raises(Conflict, match="changed"):
        await store.update("a", 1, saying("Theirs"))
    assert await store.unsent() == [attrs.evolve(comment("a"), text="Mine", version=2)]


async def test_comments_are_taken_together_or_not_at_all_and_only_their_taker_restores_them(store):
    both = [comment("a"), comment("b")]
    for one in both:
        await store.add(one)
    with pytest.raises(Conflict):
        await store.end({"a": 1, "b": 2}, "review")
    assert await store.unsent() == both
    await store.end({"a": 1, "b": 1}, "review")
    assert not await store.add(both[0])
    await store.restore("another")
    assert await store.unsent() == []
    await store.restore("review")
    assert await store.unsent() == both


async def test_a_review_holds_its_comments_until_they_are_delivered(store, monkeypatch):
    monkeypatch.setattr(module, "MAX_ENDED", 0)
    for name, outcome in {"a": "held", "b": "delivered", "c": DELETED}.items():
        await store.add(comment(name))
        await store.end({name: 1}, outcome)
    await store.forget("delivered")
    await store.restore("delivered")
    assert (await store.holding_reviews(), await store.unsent()) == ({"held"}, [])
    assert await store.held_by("held") == [comment("a")]


async def test_each_bound_is_kept_and_named(store, monkeypatch):
    for name, value in {"MAX_IN_TREE": 1, "MAX_IN_ALL": 3, "MAX_ENDED": 1}.items():
        monkeypatch.setattr(module, name, value)
    await store.add(comment("a"))
    with pytest.raises(Busy, match="This work tree has 1"):
        await store.add(comment("b"))
    for name in "bc":
        await store.add(comment(name, root=""))
    with pytest.raises(Busy, match="This work tree has 1"):
        await store.update("b", 1, lambda old: attrs.evolve(old, root="/shop"))
    with pytest.raises(Busy, match="keeps 3"):
        await store.add(comment("d", root="/infra"))
    for name in "ab":
        await store.end({name: 1}, DELETED)
    assert [await store.outcome_of(name) for name in "ab"] == [None, DELETED]


async def test_a_garbled_record_is_called_damage(store, database):
    await store.add(comment("a"))
    await database.write("UPDATE comments SET record = '{'")
    with pytest.raises(StorageError, match="is damaged"):
        await store.unsent()
