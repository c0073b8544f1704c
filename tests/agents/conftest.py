from pathlib import Path

import pytest

from tests.support.browser import launch, phone, shot
from tests.support.herdr import Pane
from tests.support.mock_model import MockModel
from tests.support.real_agents import RealAgents
from tests.support.seats import seat

__all__ = ["launch", "phone", "seat", "shot"]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker("agents")


@pytest.fixture
def model(tailnet, cleanup):
    model = MockModel()
    cleanup.callback(model.close)
    return model


@pytest.fixture
def agents(home, repo, model, start_herdr, monkeypatch, cleanup):
    agents = RealAgents(home, model, monkeypatch)
    cleanup.callback(agents.stop)
    agents.trust(repo)
    return agents


@pytest.fixture
def herdr(start_herdr, agents):
    herdr = start_herdr(environment=agents.environment)
    yield herdr
    for listed in herdr.call("pane.list")["panes"]:  # pytest shows these if the test failed.
        print(Pane(herdr, listed).screen().rstrip())
