import ipaddress
import shlex
import urllib.parse

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crook.actors.projectors.suggestions import inputs
from crook.actors.projectors.suggestions.observation import Observation
from crook.actors.projectors.suggestions.rules import RuleSet, row_from
from crook.actors.support.metrics import Metrics
from crook.bus.facts.git import NotARepo, Repo, Unreadable
from crook.bus.facts.herdr import ListedAgent, Pane
from crook.bus.facts.routes import Direct, NoRoute, Relayed
from crook.bus.facts.rows import ALL_ACTIONS
from crook.bus.facts.servers import PaneServers, Server
from crook.relay import hosts
from tests.support.actors import make_agent
from tests.support.sources import SOURCES

PANE = Pane(
    id="p",
    session="default",
    local_id="p",
    terminal_id="t",
    reported_cwd="/r",
    listed=ListedAgent(kind="claude", status="idle"),
)
REPO = Repo(
    root="/r",
    branch="fix",
    remote="origin",
    refspec="fix",
    forge="github",
    default_branch="main",
    ahead=2,
    changed=0,
)


def server(port, bind):
    return Server(port=port, binds=(bind,), dial=bind, socket_id=1, pid=1, process="")


def judge(host=None, git=None, servers=None, routes=None):
    values = {
        inputs.SHELL: None,
        inputs.AGENT: make_agent(PANE),
        inputs.DIRECTORY: "/r",
        inputs.REPO: git,
        inputs.PULL: None,
        inputs.SERVERS: servers,
        inputs.ROUTES: routes or {},
    }
    metrics = Metrics()
    verdicts = RuleSet(SOURCES, metrics).judge(Observation(PANE, host, values))
    assert not metrics.counts["caught_crashes"], verdicts
    return verdicts


def row(**facts):
    return [suggestion.chip for suggestion in row_from(judge(**facts)).shown(ALL_ACTIONS)]


def create_pr(**changes):
    """The chip, or the sentence that says why there is none."""
    verdict = judge(git=attrs.evolve(REPO, **changes))["create_pr"]
    return verdict if isinstance(verdict, str) else verdict[0].chip


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"branch": ""}, "HEAD is not on a branch."),
        ({"push_obstacle": "the repo has no remote."}, "the repo has no remote."),
        ({"is_trunk": True}, "fix is, or may be, a remote's default branch."),
        ({"ahead": 0}, "fix has no commits or changes to offer."),
        ({"operation": "merge"}, "resolve this first: merge in progress."),
        ({"changed": None}, "the work tree has not been read yet."),
    ],
)
def test_each_gate_of_a_pull_request_has_its_sentence(changes, reason):
    assert create_pr(**changes) == f"No pull request: {reason}"


def test_with_no_default_branch_a_dirty_tree_is_enough_and_the_prompt_names_no_base():
    chip = create_pr(default_branch="", ahead=0, changed=1, is_pushed=True)
    assert chip.detail == "fix → default · uncommitted changes"
    assert "`gh pr create`" in chip.params["prompt"]
    assert "Conventional Commits" in chip.params["prompt"]
    assert "Conventional Commits" not in create_pr().params["prompt"]


def test_names_stay_names_in_the_commands():
    name = "a;$(b)'c"
    _, push, _, request, _ = (
        create_pr(remote="-r", refspec=name, default_branch=name).params["prompt"].split("`")
    )
    assert shlex.split(push) == ["git", "push", "-u", "--", "-r", name]
    assert shlex.split(request) == ["gh", "pr", "create", "--base", name]


def test_a_prompt_is_one_line():
    assert len(create_pr(branch="a\u2028b\x85c").params["prompt"].splitlines()) == 1


@pytest.mark.parametrize("git", [NotARepo(), Unreadable("git is not installed."), None])
def test_without_a_repo_the_git_sources_are_silent(git):
    assert row(git=git) == []


def test_a_row_is_the_three_highest_with_equal_ranks_in_port_order():
    servers = PaneServers(servers=tuple(server(port, "0.0.0.0") for port in (3000, 4000, 5000)))
    routes = dict.fromkeys((3000, 4000), Direct())
    dirty = attrs.evolve(REPO, changed=2)
    chips = row(host="box", git=dirty, servers=servers, routes=routes)
    assert [(chip.label, chip.detail) for chip in chips] == [
        ("Open :3000", "serving"),
        ("Open :4000", "serving"),
        ("Review changes", "2 files changed"),
    ]


LOOPBACKS = [
    *("localhost", "LocalHost.", "a.b.localhost", "localhost.localdomain", "0.0.0.0", "0", "[::]"),
    *("127.0.0.1", "127.1", "127.9.9.9.", "2130706433", "0x7f.1", "0177.0.0.1", "[::1]"),
    *("[::ffff:127.0.0.1]", "[0:0:0:0:0:0:0:1]", "a@localhost", "localhost/", "localhost#.a.net"),
]
ADDRESSES = st.ip_addresses().map(lambda ip: str(getattr(ip, "ipv4_mapped", None) or ip))
AUTHORITIES = st.builds(
    "{}{}".format,
    st.sampled_from([*LOOPBACKS, "box.ts.net", "100.64.0.1", "[fd7a::1]"]) | st.text() | ADDRESSES,
    st.sampled_from(["", ":", ":8787"]),
)


@pytest.mark.parametrize("name", LOOPBACKS)
def test_no_spelling_of_loopback_is_a_caller_host(name):
    assert hosts.caller_host(f"{name}:8787", name, "Box.ts.net:443") == "box.ts.net"


@given(
    bind=st.sampled_from(["0.0.0.0", "::", "127.0.0.1", "127.0.0.53", "::1"]) | ADDRESSES,
    authorities=st.lists(AUTHORITIES, max_size=3),
    route=st.sampled_from([None, Direct(), NoRoute("No.")]),
)
def test_no_bind_and_caller_host_ever_give_a_loopback_url(bind, authorities, route):
    servers, host = PaneServers(servers=(server(80, bind),)), hosts.caller_host(*authorities)
    for chip in row(host=host, servers=servers, routes={80: route} if route else {}):
        assert ("url" in chip.params) == (chip.action == "open_url")
        if url := chip.params.get("url"):
            name = urllib.parse.urlsplit(url).hostname
            assert not f".{name}".rstrip(".").endswith((".localhost", ".localhost.localdomain"))
            if ":" in name or name.rstrip(".").rpartition(".")[2].isdigit():
                address = ipaddress.ip_address(name)
                assert not (address.is_loopback or address.is_unspecified)


def test_a_wide_bind_is_advised_only_where_it_could_give_the_one_link():
    def note(host, route):
        servers = PaneServers(servers=(server(80, "127.0.0.1"),))
        (chip,) = row(host=host, servers=servers, routes={80: route} if route else {})
        return chip.params["note"]

    relayed = Relayed(relay_id="a", origin="http://box:1", why="listens on localhost only")
    for text in (note("box", relayed), note(None, None)):
        assert "0.0.0.0" not in text and "--host" not in text
    assert "0.0.0.0 it would get a direct link, if it accepts the name box" in note(
        "box", NoRoute("No.")
    )
