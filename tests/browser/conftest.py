import pytest

from tests.support.browser import far_phone, launch, pair, phone, serve_on_tailnet, shot
from tests.support.webkit import webkit

__all__ = ["far_phone", "launch", "phone", "shot", "webkit"]


@pytest.fixture
def daemon(herdr, start_daemon, tailnet):
    return serve_on_tailnet(start_daemon)


@pytest.fixture
def page(phone, daemon):
    """The page on a paired phone."""
    return pair(phone, daemon)
