import pytest

from tests.support.mock_model import MockModel
from tests.support.real_agents import RealAgents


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
    return start_herdr(environment=agents.environment)
