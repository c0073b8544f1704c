import time

from tests.support.inbox import InboxClient

SAYS = "I am only a script, so I did nothing. A real agent would get to work."


def test_summaries_and_unread_news_through_restarts(push_service, herdr, start_daemon, repo, home):
    shell, agent, daemon = herdr.open(home), herdr.open(repo).start_agent(), start_daemon()
    push_service.subscribe(daemon)
    inbox = InboxClient(daemon)
    inbox.shows(shell.id, project="~", root=None, runs=None)
    inbox.shows(agent.id, project="shop", root=str(repo), branch="main", unread=None)

    tag = daemon.get("/inbox").headers["ETag"]
    shell.run("API_KEY=abc sleep 600")
    assert daemon.get("/inbox", wait=20, headers={"If-None-Match": tag}).status_code == 200
    running = inbox.shows(shell.id, runs="sleep 600")
    assert abs(running["since"] / 1000 - time.time()) < 30

    agent.tell_agent("tidy up")
    done = inbox.shows(agent.id, unread="done", says=SAYS)
    assert (inbox.count, push_service.wait_for(1)["count"]) == (1, "1")

    def restarted():
        daemon.stop()
        daemon.start()
        return InboxClient(daemon)

    inbox = restarted()
    inbox.shows(agent.id, **done)
    inbox.shows(shell.id, runs="sleep 600")
    assert daemon.post("/inbox/read", pane=agent.id).status_code == 400
    for _ in range(2):
        assert daemon.post("/inbox/read", pane=agent.id, unread_id=done["unread_id"]).is_success
    inbox.shows(agent.id, unread=None)
    assert push_service.wait_for(2).items() >= {"type": "dismiss", "count": "0"}.items()

    inbox = restarted()
    inbox.shows(agent.id, **done | {"unread": None, "unread_id": None})
    assert inbox.count == 0
    agent.block_agent()
    shell.interrupt()
    inbox.shows(shell.id, runs=None, since=None)
    inbox.until(lambda: inbox.count == 1)
    agent.call("pane.close")
    inbox.until(lambda: (inbox.count, list(inbox.panes)) == (0, [shell.id]))
