import pytest

from tests.support.browser import launch, pair, phone, serve_on_tailnet, shot
from tests.support.mock_model import MockModel
from tests.support.real_agents import RealAgents
from tests.support.seats import Seat

__all__ = ["launch", "phone", "shot"]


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


@pytest.fixture
def seat(setup, agents, herdr, start_daemon, phone):
    """The agent that the test's `setup` names, not yet started, and a paired phone."""
    seat = Seat(setup, pair(phone, serve_on_tailnet(start_daemon)), agents, herdr)
    yield seat
    print(seat.describe())
