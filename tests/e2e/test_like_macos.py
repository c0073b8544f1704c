"""A daemon on macOS's psutil, with a real shell, server and relay."""

import json
import sys

import httpx
import pytest

from crook.actors.services.terminals.stream import real_size
from tests.support import macos
from tests.support.waiting import eventually_sync

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the imitation reads /proc")
PORTABLE = {"CROOK_BACKEND": "portable"}


def test_a_preview_outlives_a_sleep_a_bad_process_and_a_restart(herdr, start_daemon, tailnet, home):
    daemon = start_daemon(addr=f"{tailnet.ADDRESS}:0", env=PORTABLE)
    pane, other, watcher = herdr.open(home), herdr.open(home), daemon.watch()
    pane.serve()
    url = watcher.chip(pane, "dev_server_local", action="open_url")["params"]["url"]
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as tab:
        assert tab.get(url).status_code == 200
        macos.shift_boot_time(3600)
        macos.break_process(herdr.process.pid, RuntimeError)
        assert tab.get(url).status_code == 200
        other.serve()
        watcher.chip(other, "dev_server_local", action="open_url")

        daemon.stop()
        assert "Traceback" not in daemon.log()
        daemon.start()
        macos.shift_boot_time(7200)
        assert tab.get(url).status_code == 200


def test_a_new_pane_is_mirrored_at_its_size_and_gets_it_back(herdr, start_daemon, home):
    daemon = start_daemon(env=PORTABLE)
    for columns in (91, 92):  # The second is opened after psutil has listed the terminals.
        pane = herdr.open(home)
        herdr.resize(pane, columns, 33)
        shell = pane.shell().pid
        phone = daemon.socket(f"/attach?pane={pane.id}&mirror=1")
        assert phone.until("size")["cols"] == columns

    fit = {"type": "fit", "cols": 41, "rows": 20, "client": "phone", "take": True}
    phone.connection.send(json.dumps(fit))
    eventually_sync(lambda: real_size(shell) == (41, 20))
    phone.connection.close()
    eventually_sync(lambda: real_size(shell) == (92, 33))
