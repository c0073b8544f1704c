import pytest

from tests.support.browser import far_phone, launch, pair, phone, serve_on_tailnet, shot

__all__ = ["far_phone", "launch", "phone", "shot"]


@pytest.fixture
def daemon(herdr, start_daemon, tailnet):
    return serve_on_tailnet(start_daemon)


@pytest.fixture
def page(phone, daemon):
    """The page on a paired phone."""
    return pair(phone, daemon)
