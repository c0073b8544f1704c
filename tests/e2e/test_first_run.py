"""What a new user meets. CI also runs this against each installed copy, named by TEST_CROOK."""

import os
import re

from tests.support.daemon import crook
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync


def test_with_no_herdr_it_serves_a_chip_and_the_page(start_daemon, home):
    make_repo(home)
    daemon = start_daemon("--panes", "builtin")
    (chip,) = eventually_sync(lambda: daemon.json("/suggestions", pane="w1:p1")["suggestions"])
    assert chip["kind"] == "shell_idle"

    page = daemon.get("/", token=None)
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    assets = re.findall(r'(?:src|href)="([^"]+)"', page.text)
    assert any(re.fullmatch(r"app-\w+\.js", name) for name in assets)
    assert {daemon.get(f"/{name}", token=None).status_code for name in assets} == {200}
    assert os.path.isfile(f"{crook('extension').stdout.strip()}/manifest.json")
