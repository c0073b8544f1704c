import pytest

from tests.support.browser import launch, pair, phone, serve_on_tailnet, shot

__all__ = ["launch", "phone", "shot"]


@pytest.fixture
def daemon(herdr, start_daemon, tailnet):
    return serve_on_tailnet(start_daemon)


@pytest.fixture
def page(phone, daemon):
    """The page on a paired phone."""
    return pair(phone, daemon)
