"""Setting and unsetting crook's keys in a config.toml as people keep it."""

import pytest

from crook.bus.facts.tailnet import Site
from crook.ops.daemon.settings import load_settings
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.service.files import Job, launchd_plist, systemd_unit
from crook.ops.setup import autostart, https
from crook.ops.setup.record import Record

SITE = Site(name="box.tail1234.ts.net", address="100.64.0.7", port=8800)


@pytest.fixture
def config():
    path = Folders.find().config_file
    path.parent.mkdir(parents=True)
    return path


def set_up(config):
    *_, edit = https.changes(load_settings(config), SITE, Record.load())
    edit.make()
    settings = load_settings(config)
    assert (settings.tailscale_https, settings.tailscale_port) == (True, 8800)


def undo():
    for change in https.reversals(Record.load()):
        change.make()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"# only a comment",
        b'\xef\xbb\xbfserver_name = "caf\xc3\xa9"\r\n\r\n[chips]\r\nsidebar = true\r\n',
        'server_name = "x"\n'.encode("utf-16"),
        b"tailscale.https = false\nnudge = true\n",
        b"[machines]\ntailscale.https = false\ntailscale.port = 9000\n",
        b"tailscale = { port = 9000 }\n",
        b"[tailscale]\nhttps = false # not yet\n\n[machines]\n",
    ],
)
def test_the_file_comes_back_byte_for_byte(config, content):
    config.write_bytes(content)
    set_up(config)
    undo()
    assert config.read_bytes() == content


def test_a_read_only_file_is_left_and_its_lines_are_given_before_any_change(config):
    config.write_text("")
    config.chmod(0o444)
    with pytest.raises(UserError, match=r"Set tailscale.https = true and tailscale.port = 8800"):
        list(https.changes(load_settings(config), SITE, Record.load()))


@pytest.mark.parametrize("render", [systemd_unit, lambda job: launchd_plist(job, "log")])
def test_an_installed_services_variables_are_read_back(render):
    ours = {"CROOK_HOME": '/a b/100%/"c" & \\<d>', "CROOK_ADDR": "tailscale"}
    assert autostart.variables_in(render(Job(["crook"], {"PATH": "/bin", **ours}, "/"))) == ours


def test_the_last_section_stays_last(config):
    config.write_text('[machines]\ndesk = "https://desk.test"\n')
    set_up(config)
    config.write_text(f'{config.read_text()}mini = "https://mini.test"\n')
    assert list(load_settings(config).machines) == ["desk", "mini"]
    undo()
    assert config.read_text().startswith("[machines]")


def test_a_file_that_was_not_there_goes(config):
    set_up(config)
    undo()
    assert not config.exists()


@pytest.mark.parametrize(
    "before",
    [
        "",
        "tailscale.port = 9000\n",
        "[tailscale]\nport = 9000\n",
        "[machines]\ntailscale.port = 9000\n",
    ],
)
def test_later_edits_are_kept(config, before):
    config.write_text(before)
    port = load_settings(config).tailscale_port
    set_up(config)
    config.write_text(f"nudge = true # mine\n{config.read_text()}\n[chips]\nsidebar = true\n")
    undo()
    settings = load_settings(config)
    assert (settings.tailscale_https, settings.tailscale_port) == (False, port)
    assert settings.nudge and settings.sidebar and "# mine" in config.read_text()


def test_a_link_into_dotfiles_stays_a_link_with_its_mode(config, home):
    (target := home / "dotfiles.toml").write_text("# mine\n")
    target.chmod(0o644)
    config.symlink_to(target)
    set_up(config)
    assert (config.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o644)
    assert target.read_text().endswith("# mine\n")
