"""Who may read and send a draft, and giving a review to another agent."""

import os
import shutil
from pathlib import Path

import httpx
import pytest

from tests.support.daemon import crook
from tests.support.repos import make_repo
from tests.support.waiting import eventually_sync

RELEASED = Path(__file__).parents[1] / "fixtures/release-01b8b9b/state/reviews/.drafts"
BOX = {"x": 1, "y": 2, "width": 3, "height": 4}


@pytest.fixture
def daemon(herdr, start_daemon, tailnet):
    return start_daemon(addr=f"{tailnet.ADDRESS}:0")


@pytest.fixture
def overlay(daemon, cleanup):
    """Gives what a page's scripts have, on a device that chose to comment on a pane's server."""

    def open_page(pane, port, token):
        body = {"pane": pane.id, "port": port, "page_url": "http://crook.test/"}
        eventually_sync(lambda: daemon.post("/preview", token=token, **body).is_success)
        url = daemon.post("/preview", token=token, **body).json()["url"]
        client = httpx.Client(base_url=httpx.URL(url).copy_with(query=None), trust_env=False)
        cleanup.enter_context(client).get(url)
        return client

    return open_page


def comment(page, text, **update):
    selection = {"box": BOX, "comment": text, "pageUrl": f"{page.base_url}cart"}
    selection["source"] = {"file": "App.jsx", "line": 1}
    change = {"item": {"id": text, "version": "a.1", "selection": selection}, "seen": []}
    return page.post("/__crook/draft", json={"changes": [change], **update}).json()


def words(view):
    return [item["selection"]["comment"] for item in view.get("items", ())]


def test_a_page_has_only_its_own_devices_draft_of_its_own_tree(herdr, daemon, overlay, repo, home):
    phone, tablet = (daemon.pair(name)["bearer"] for name in ("phone", "tablet"))
    for folder in (repo / "front", repo / "docs"):
        folder.mkdir()
        (folder / "App.jsx").touch()
    front, docs = herdr.open(repo / "front"), herdr.open(repo / "docs")
    agent = herdr.open(repo).start_agent()
    port = front.serve()
    page = overlay(front, port, phone)
    own = comment(page, "one")
    assert own["items"][0]["selection"]["pageUrl"] == f"{page.base_url}cart"
    assert words(comment(overlay(docs, docs.serve(), phone), "two")) == ["one", "two"]
    caught_up = comment(page, "one", draftId=own["id"], revision=own["revision"])
    assert words(caught_up) == ["one", "two"]
    assert "items" not in comment(page, "three", draftId=own["id"], revision=caught_up["revision"])
    assert words(comment(overlay(front, port, tablet), "mine", draftId=own["id"])) == ["mine"]
    extension = crook("extension", "--token").stdout.strip()
    update = {"changes": [], "draftId": own["id"], "url": f"http://localhost:{port}/"}
    assert words(daemon.post("/review/tray", token=extension, **update).json()) == []
    assert daemon.post("/review/draft", token=extension, **update).status_code == 401

    front.reach_prompt()
    front.run(f"cd {make_repo(home / 'blog')}")
    front.serve(port=port)
    stranger = overlay(front, port, phone)
    assert words(stranger.get("/__crook/draft").json()) == []
    assert words(comment(stranger, "left in the browser", draftId=own["id"])) == []

    docs.reach_prompt()
    (draft,) = [one for one in daemon.json("/review/list")["drafts"] if one["id"] == own["id"]]
    assert (draft["root"], len(draft["review"]["selections"])) == (str(repo), 4)
    body = draft["review"] | {"draftId": own["id"], "paneId": agent.id}  # As the release sends.
    first, again = (daemon.post("/review/send", **body).json() for _ in range(2))
    assert (first["pickId"], first["root"]) == (again["pickId"], str(repo))
    assert len(eventually_sync(agent.heard)) == 1
    note = Path(first["notePath"]).read_text()
    assert "front/App.jsx:1\n\n> one" in note and "docs/App.jsx:1\n\n> two" in note
    told = overlay(docs, docs.serve(), phone).get("/__crook/draft")
    assert (words(told.json()), told.json()["pickId"]) == ([], first["pickId"])
    assert not any(secret in told.text for secret in (agent.id, "claude", str(repo)))


def test_a_released_draft_is_sent_once_and_a_lost_review_goes_elsewhere(herdr, daemon, repo, home):
    shutil.copytree(RELEASED, daemon.state / "reviews/.drafts", copy_function=shutil.copy)
    port = herdr.open(repo).serve()
    stored = daemon.state / "reviews/.drafts/6c4565bcc0223358"
    stored.write_text(stored.read_text().replace(":48129", f":{port}"))
    first, second = herdr.open(repo).start_agent(), herdr.open(repo).start_agent()
    outsider = herdr.open(make_repo(home / "blog")).start_agent()
    os.mkfifo(repo / ".git/gate")
    first.tell_agent("!cat .git/gate")
    eventually_sync(lambda: first.status() == "working")
    (draft,) = daemon.json("/review/list")["drafts"]
    body = draft["review"] | {"draftId": draft["id"], "paneId": first.id, "confirm": True}
    lost = daemon.post("/review/send", **body).json()["pickId"]
    assert daemon.post("/review/send", **body).json()["pickId"] == lost
    assert daemon.json("/review/list")["drafts"] == []
    daemon.post("/review/pick/follow-up", pickId=lost, comment="Darker", confirm=True)

    def resend(pane):
        return daemon.post("/review/resend", pickId=lost, paneId=pane.id)

    assert "still has that review" in resend(second).json()["error"]
    first.call("pane.close")
    eventually_sync(lambda: daemon.json("/review/pick", id=lost)["status"] == "lost")
    assert "does not work in this project" in resend(outsider).json()["error"]
    new = resend(second).json()
    daemon.stop()
    daemon.start()
    assert resend(second).json()["pickId"] == new["pickId"]
    assert (len(second.heard()), outsider.heard()) == (1, [])
    refused = daemon.post("/review/pick/follow-up", pickId=lost, comment="x", confirm=True)
    assert "sent again" in refused.json()["error"]

    read = daemon.json("/review/sent", id=new["pickId"])
    said = ["Too busy", "Make it green ✓", "Move this", "Darker"]
    assert [remark["text"] for remark in read["remarks"]] == said
    assert (read["pick"]["project"], read["pick"]["summary"]) == ("shop", " · ".join(said[:3]))
    drawing = Path(new["notePath"]).with_name("drawing-2.svg")
    assert drawing.exists() and str(drawing) in read["note"]
