"""config.toml as people type it: each setting works, or is refused with its cause."""

import attrs
import pytest

from crook.ops.daemon.settings import FIELDS, Settings, load_settings
from crook.ops.errors import UserError
from crook.ops.folders import Folders


def load(home, text, **flags):
    (home / "config.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_settings(home / "config.toml", flags)


def test_flags_beat_the_environment_which_beats_the_file(home, monkeypatch):
    assert load(home, "").addr == ("127.0.0.1", 8787)
    assert load(home, "addr = 1").addr.port == 1
    monkeypatch.setenv("CROOK_ADDR", ":2")
    assert load(home, "addr = 1", addr=None).addr.port == 2
    assert load(home, "addr = 1", addr="[::1]:3").addr == ("::1", 3)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_taken_as_people_type_them(home, encoding):
    text = 'addr = " :9000"\r\npublic_url = "https://Box.ts.net/"\r\n'
    text += '[tls]\r\ncert = "~/c"\r\nkey = "k"\r\n'
    settings = load(home, f'{text}[base_branches]\n"~/shop/" = "develop"'.encode(encoding))
    assert (settings.addr, settings.public_url) == (("127.0.0.1", 9000), "https://box.ts.net")
    assert (settings.tls_cert, settings.tls_key) == (f"{home}/c", f"{home}/k")
    assert settings.base_branches == {f"{home}/shop": "develop"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('pubic_url = "x"', "unknown key 'pubic_url': did you mean 'public_url'?"),
        ("hide_ports = [1]", "did you mean 'chips.hide_ports'?"),
        ('addr = "host:99999"', "must be HOST:PORT"),
        ('public_url = "box.ts.net"', "must be a URL"),
        ('[relay]\nalways = "yes"', "true or false"),
        ('[chips]\ndisable = ["dirty"]', "one of git_conflict"),
        ('[tls]\ncert = "c"', "both tls.cert and tls.key"),
        ("relay = 3", "must be a section"),
        ("addr =\xa01", "a non-breaking space"),
        (b"\xe9", "not UTF-8"),
        ("addr = tailscale", "text needs quotes"),
        ("port = 9000", "did you mean 'addr'?"),
        ("[chips]\n[relay]\n[chips]", "where that section's first are"),
        ('[base_branches]\n~/shop = "main"', "a path needs quotes"),
        ("[machines]\nsidebar = true", "did you mean 'chips.sidebar'?"),
        ('addr = "a"\n[chips]\naddr = "b"', "sets addr twice, once under [chips]"),
        ("[machines]\nchips.hide_port = 1", "did you mean 'chips.hide_ports'?"),
        ('[machines]\nrelay.local = "https://a.test"', "quotes around a name that has a dot"),
        ('[machines]\nbox.local = "https://a.test"', "quotes around a name that has a dot"),
        ('[machines]\ndesk = "desk.test"', "for 'desk', not 'desk.test'"),
        ('public_url = "https://a.test,https://b.test"', "must be a URL"),
        ('public_url = "https://$HOSTNAME"', "must be a URL"),
        ('allowed_origins = "*"', "no wildcard"),
        ('allowed_origins = "https://a.test, b.test"', "not 'b.test'"),
        ('chips.hide_ports = "80, 9222-9230"', "a port number, not '9222-9230'"),
        ('push.service_account = "$CROOK_UNSET/key"', "$CROOK_UNSET is not set"),
    ],
)
def test_a_bad_setting_is_refused_by_name(home, text, complaint):
    with pytest.raises(UserError) as refusal:
        load(home, text)
    assert complaint in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[machines]\npublic-url = "https://a.test"', "[machines]: did you mean 'public_url'?"),
        ('[machines]\npubic_url = "https://a.test"', "did you mean 'public_url'?"),
        ('[machines]\npublic_url = "https://new.test"', "sets public_url twice"),
        ('[machines]\ndesk = "https://$DESK"', "for 'desk', not 'https://$DESK'"),
        ('[prompts]\nhide-processes = "postgres, redis"', "did you mean 'chips.hide_processes'?"),
        ('[prompts]\nnudge = "true"', "true or false, without quotes"),
        ('[setup]\ncert = "c.pem"', "did you mean 'tls.cert'?"),
        ('[base_branches]\npanes = "hedr"', "one of auto"),
        ('[base_branches]\nbackend = "main"', "give that repo's full path"),
        ('[base_branches]\naddr = "main"', "must be HOST:PORT"),
        ('allowed_origins = "https://*.a.test"', "no wildcard, not 'https://*.a.test'"),
        ('chips.hide_processes = ["postgres*"]', "no wildcard, not 'postgres*'"),
    ],
)
def test_an_idle_entry_is_named_and_the_rest_of_the_file_counts(home, text, cause):
    settings = load(home, f'public_url = "https://box.test"\n{text}')
    (said,) = settings.ignored
    assert cause in said
    assert attrs.evolve(settings, ignored=()) == Settings(public_url="https://box.test")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("/unplugged/$CROOK_UNSET", "$CROOK_UNSET is not set"),
        ("$(pwd)/shop", "only ~, $NAME and ${NAME}"),
        ("~src/shop", "no user 'src'"),
    ],
)
def test_a_repo_path_that_cannot_be_expanded_is_named_and_taken_as_written(home, path, cause):
    settings = load(home, f'[base_branches]\n"{path}" = "dev"\n"~/shop" = "main"')
    assert settings.base_branches == {str(home / path): "dev", f"{home}/shop": "main"}
    assert cause in settings.ignored[0]


LINES = {
    "addr": '"tailscale"',
    "public_url": '"https://box.test"',
    "admin_token": '"secret"',
    "server_name": '"laptop"',
    "panes": '"herdr"',
    "backend": '"portable"',
    "log_format": '"json"',
    "allowed_origins": '"https://app.test"',
    "nudge": "true",
    "tls.cert": '"c"\ntls.key = "k"',
    "tls.key": '"k"\ntls.cert = "c"',
    "tailscale.https": "true",
    "tailscale.port": "8443",
    "chips.disable": '"create_pr"',
    "chips.hide_ports": "[9222]",
    "chips.hide_processes": '"redis"',
    "chips.sidebar": "true",
    "forge.follow": "false",
    "forge.interval": "5",
    "relay.always": "true",
    "relay.whole_app": "false",
    "relay.forwarded_headers": "true",
    "push.contact": '"https://me.test"',
    "push.service_account": '"key.json"',
    "push.project": '"shop"',
    "machines": '{ desk = "https://desk.test" }',
    "prompts": '{ tidy = "Tidy up." }',
    "base_branches": '{ "~/shop" = "main" }',
    "setup": '{ "~/shop" = "make" }',
}


@pytest.mark.parametrize(
    "section",
    [
        *sorted({k.partition(".")[0] for k in FIELDS if "." in k}),
        "machines",
        "prompts",
        "base_branches",
        "setup",
    ],
)
def test_any_setting_that_is_added_at_the_end_of_the_file_counts(home, section):
    for key in FIELDS:
        line = f"{key} = {LINES[key]}"
        assert load(home, f"[{section}]\n{line}") == load(home, line) != load(home, ""), key


def test_an_entry_may_have_the_name_of_a_setting(home):
    names = ("nudge", "setup", "backend", "addr", "project", "chips", "whole_app", "log_format")
    prompts = dict.fromkeys(names, "Carry on, please.")
    names = ("setup", "backend", "nudge", "relay", "contact", "project", "server-name")
    machines = dict.fromkeys(names, "https://desk.test")
    (home / "project").mkdir()
    tables = {"prompts": prompts, "machines": machines, "base_branches": {"project": "main"}}
    text = "".join(
        f"[{table}]\n" + "".join(f'"{name}" = "{value}"\n' for name, value in entries.items())
        for table, entries in tables.items()
    )
    settings = load(home, f'{text}public_url = "https://box.test"')
    assert (settings.prompts, settings.machines) == (prompts, machines)
    assert settings.base_branches == {f"{home}/project": "main"}
    assert settings.public_url == "https://box.test"


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        ("chips.hide_processes", '"postgres, redis"', {"postgres", "redis"}),
        (
            "chips.hide_processes",
            '["Code Helper;redis,", "/bin/nc"]',
            {"Code Helper", "redis", "Code Helper;redis,", "nc"},
        ),
        ("chips.hide_processes", "\"['postgres', 'redis']\"", {"postgres", "redis"}),
        ("chips.hide_processes", '"Google Chrome"', {"Google Chrome"}),
        ("chips.hide_processes", '["job worker"]', {"job worker"}),
        ("chips.hide_processes", '"node worker"', {"node worker"}),
        ("chips.hide_processes", '["[celeryd]"]', {"[celeryd]", "celeryd"}),
        ("chips.hide_processes", '"postgres|$HOME/bin/redis"', {"postgres", "redis"}),
        ("chips.hide_processes", '"postgres redis"', {"postgres", "redis", "postgres redis"}),
        ("chips.hide_ports", '[80, "9222, 9229 :5432"]', {80, 9222, 9229, 5432}),
        ("chips.disable", '"create_pr git_dirty"', {"create_pr", "git_dirty"}),
        ("chips.disable", '""', set()),
        (
            "allowed_origins",
            '"https://a.test/,https://b.test"',
            {"https://a.test", "https://b.test"},
        ),
        (
            "allowed_origins",
            '"http://[::1] https://b.test:443"',
            {"http://[::1]", "https://b.test"},
        ),
    ],
)
def test_one_string_may_hold_a_list(home, key, written, meant):
    assert getattr(load(home, f"{key} = {written}"), FIELDS[key].name) == meant


@pytest.mark.parametrize("written", ["~/a b", "$HOME/a b", "${HOME}/a b", "~/a\\ b", "$CROOK_WORK"])
def test_every_path_is_expanded(home, monkeypatch, written):
    monkeypatch.setenv("CROOK_WORK", "~/a b")
    monkeypatch.setenv("CROOK_HOME", written)
    text = "".join(
        f"{key} = '{written}'\n" for key in ("tls.cert", "tls.key", "push.service_account")
    )
    settings = load(home, f"{text}setup.'{written}' = 'make'\nbase_branches.'{written}' = 'main'")
    paths = [
        settings.tls_cert,
        settings.tls_key,
        settings.service_account,
        str(Folders.find().state),
    ]
    assert [*paths, *settings.setups, *settings.base_branches] == [f"{home}/a b"] * 6


def test_a_dollar_in_the_name_of_a_folder_or_in_a_command_stays(home):
    (home / "$shop").mkdir()
    settings = load(home, '[setup]\n"~/$shop" = "cp $HOME/.env ."')
    assert settings.setups == {f"{home}/$shop": "cp $HOME/.env ."}
