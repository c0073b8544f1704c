import httpx
import pytest


@pytest.fixture
def daemon(herdr, start_daemon, tailnet):
    return start_daemon(addr=f"{tailnet.ADDRESS}:0")


@pytest.fixture
def tab():
    """A client that keeps cookies and follows redirects, as a browser's tab does."""
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as client:
        yield client
