"""Whether the settings leave a reason to run gh."""

from crook.actors.projectors.suggestions.inputs import PULL, REPO
from crook.actors.projectors.suggestions.rules import source
from crook.ops.daemon import following
from crook.ops.daemon.settings import Settings


def test_nothing_is_followed_once_every_source_that_reads_a_pull_is_off(monkeypatch):
    kinds = {"a": PULL, "b": PULL, "c": REPO}
    sources = [source(kind, rank=1, refusal="", inputs=[one])(str) for kind, one in kinds.items()]
    monkeypatch.setattr(following, "SOURCES", sources)
    assert following.why_not_following(Settings(disabled_sources={"a", "c"})) == ""
    assert "turned off" in following.why_not_following(Settings(disabled_sources={"a", "b"}))
