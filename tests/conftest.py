import contextlib
import shutil
import tempfile
from pathlib import Path

import hypothesis
import pytest
import structlog

from tests.support import needs, network
from tests.support.chaos import ChaosProxy
from tests.support.daemon import Daemon
from tests.support.herdr import PaneServer, prepare_home
from tests.support.home import scrub_environment
from tests.support.push import PushService
from tests.support.repos import make_repo
from tests.support.tailscale import Tailscale

hypothesis.settings.register_profile("crook", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("crook")
# The default draws each traceback with rich, which takes a second for every crash on purpose.
structlog.configure(
    [structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback)]
)


def pytest_configure():
    network.isolate()


@pytest.fixture(autouse=True)
def home(monkeypatch):
    """A scratch HOME. Its path is short because a Unix socket's may not exceed about 100 bytes."""
    path = Path(tempfile.mkdtemp(prefix="crook-", dir="/tmp")).resolve()
    scrub_environment(path, monkeypatch)
    yield path
    shutil.rmtree(path, ignore_errors=True)


@pytest.fixture
def cleanup(home):
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def tailnet():
    needs.namespaces()
    return network


@pytest.fixture
def tailscale(home, monkeypatch):
    return Tailscale(home, monkeypatch)


@pytest.fixture
def repo(home):
    return make_repo(home / "shop", remote=True)


@pytest.fixture
def start_herdr(home, monkeypatch, cleanup):
    prepare_home(home, monkeypatch)

    def start(*arguments, **options):
        server = PaneServer(home, *arguments, **options)
        cleanup.callback(server.stop)
        return server.start()

    return start


@pytest.fixture
def herdr(start_herdr):
    return start_herdr()


@pytest.fixture
def chaos(home, start_herdr, cleanup):
    """A proxy where crook looks for Herdr. The server behind it is `chaos.herdr`."""
    (home / "behind").mkdir()
    server = start_herdr(socket_path=home / "behind/herdr.sock")
    proxy = ChaosProxy(home / ".config/herdr/herdr.sock", server.socket_path)
    proxy.herdr = server
    cleanup.callback(proxy.close)
    return proxy


@pytest.fixture
def start_daemon(home, start_herdr, cleanup):
    def stop(daemon):
        daemon.stop()
        assert "Traceback" not in daemon.log(), daemon.log()

    def start(*arguments, **options):
        daemon = Daemon(home, *arguments, **options)
        cleanup.callback(stop, daemon)
        return daemon.start()

    return start


@pytest.fixture
def push_service(tailnet, home, monkeypatch, cleanup):
    """Start it before the daemon, which must trust its certificate."""
    service = PushService(home)
    cleanup.callback(service.close)
    monkeypatch.setenv("SSL_CERT_FILE", str(service.authority_file))
    return service


@pytest.fixture
def github(home, monkeypatch, cleanup):
    """A stand-in for GitHub, which the real gh is logged in to. TEST_GH names another gh."""
    from tests.support.github import GitHub  # graphql-core is slow to import.

    stand_in = GitHub(home, monkeypatch)
    cleanup.callback(stand_in.close)
    return stand_in


@pytest.fixture
def daemon(herdr, start_daemon):
    return start_daemon()
