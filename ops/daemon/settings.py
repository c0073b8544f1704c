"""Settings: from flags, then the environment, then config.toml. docs/settings.md lists them."""

import codecs
import os
import re
import socket
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import attrs

from crook.actors.projectors.suggestions.sources import SOURCES
from crook.ops.daemon import values
from crook.ops.daemon.placement import place_settings
from crook.ops.daemon.values import Address
from crook.ops.errors import UserError
from crook.ops.typed_paths import expand_path, variables_in

T = TypeVar("T")

MAX_CONFIG = 1024 * 1024
PASTE_ARTEFACTS = {"\xa0": "a non-breaking space", "“": "curly quotes", "```": "a Markdown fence"}
VARIABLES = {
    "addr": "CROOK_ADDR",
    "public_url": "CROOK_PUBLIC_URL",
    "admin_token": "CROOK_ADMIN_TOKEN",
    "backend": "CROOK_BACKEND",
    "log_format": "CROOK_LOG_FORMAT",
}


def _setting(key: str, read: Callable[[object], T], default: T) -> T:
    """Declare a setting: its key in config.toml, the function that parses it, and its default."""
    return attrs.field(default=default, metadata={"key": key, "read": read})


@attrs.frozen(kw_only=True, repr=False)  # No repr: it would show the token.
class Settings:
    """Every setting, parsed and checked."""

    addr: Address = _setting("addr", values.address, Address("127.0.0.1", 8787))
    public_url: str = _setting("public_url", values.url, "")
    admin_token: str = _setting("admin_token", values.token, "")
    server_name: str = _setting("server_name", values.text, "")
    panes: str = _setting("panes", values.one_of("auto", "herdr", "builtin"), "auto")
    backend: str = _setting("backend", values.one_of("auto", "portable"), "auto")
    log_format: str = _setting("log_format", values.one_of("text", "json"), "text")
    allowed_origins: frozenset[str] = _setting(
        "allowed_origins", values.SetOf(values.origin), frozenset()
    )
    nudge: bool = _setting("nudge", values.switch, False)
    tls_cert: str = _setting("tls.cert", values.path, "")
    tls_key: str = _setting("tls.key", values.path, "")
    tailscale_https: bool = _setting("tailscale.https", values.switch, False)
    tailscale_port: int = _setting("tailscale.port", values.port, 8787)
    disabled_sources: frozenset[str] = _setting(
        "chips.disable",
        values.SetOf(values.one_of(*(source.kind for source in SOURCES))),
        frozenset(),
    )
    hidden_ports: frozenset[int] = _setting(
        "chips.hide_ports", values.SetOf(values.port), frozenset()
    )
    hidden_processes: frozenset[str] = _setting(
        "chips.hide_processes",
        values.SetOf(values.process_name, values.split_process_names),
        frozenset(),
    )
    sidebar: bool = _setting("chips.sidebar", values.switch, False)
    follow_forge: bool = _setting("forge.follow", values.switch, True)
    forge_interval: float = _setting("forge.interval", values.seconds, 30.0)
    relay_always: bool = _setting("relay.always", values.switch, False)
    whole_app: bool = _setting("relay.whole_app", values.switch, True)
    forwarded_headers: bool = _setting("relay.forwarded_headers", values.switch, False)
    push_contact: str = _setting("push.contact", values.contact, "")
    service_account: str = _setting("push.service_account", values.path, "")
    fcm_project: str = _setting("push.project", values.text, "")
    machines: Mapping[str, str] = _setting("machines", values.Table(values.text, values.url), {})
    prompts: Mapping[str, str] = _setting("prompts", values.Table(values.words, values.words), {})
    base_branches: Mapping[str, str] = _setting(
        "base_branches", values.Table(values.path, values.text), {}
    )
    setups: Mapping[str, str] = _setting("setup", values.Table(values.path, values.text), {})
    # Not a setting: a sentence for each entry of the file that has no effect, with the cause.
    ignored: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        """The server's name, which is the host's unless one is set."""
        return self.server_name or socket.gethostname().removesuffix(".local")


FIELDS = {field.metadata["key"]: field for field in attrs.fields(Settings) if field.metadata}
READERS = {key: field.metadata["read"] for key, field in FIELDS.items()}
PATHS = {key for key, read in READERS.items() if read is values.path}
TABLES_BY_PATH = {
    key
    for key, read in READERS.items()
    if isinstance(read, values.Table) and read.read_key is values.path
}


def load_settings(config_file: Path, flags: Mapping[str, object] = {}) -> Settings:
    """Merge config.toml, the environment and the flags. Raises UserError.

    `flags` are by key, with None for those not given.
    """
    found, ignored = place_settings(_read_toml(config_file), config_file, READERS)
    given = [(key, value, f"{key} in {config_file}") for key, value in found.items()]
    given += [(key, os.environ[name], name) for key, name in VARIABLES.items() if os.getenv(name)]
    given += [(k, v, f"--{k.replace('_', '-')}") for k, v in flags.items() if v is not None]
    parsed = {
        FIELDS[key].name: _parse(key, raw, where, config_file.parent, ignored)
        for key, raw, where in given
    }
    settings = Settings(**parsed, ignored=tuple(ignored))
    if bool(settings.tls_cert) != bool(settings.tls_key):
        raise UserError(f"{config_file} must give both tls.cert and tls.key, or neither.")
    return settings


def _parse(key: str, raw: object, where: str, folder: Path, ignored: list[str]) -> Any:
    """Parse one setting, with its paths taken from `folder`. Complaints begin with `where`.

    One idle entry must not keep a service from starting, so its complaint is added to `ignored`.
    """

    def complaint(expected: ValueError) -> str:
        wrong = expected.part if isinstance(expected, values.BadPart) else raw
        shown = "" if key == "admin_token" else f", not {wrong!r:.80}"
        return f"{where} must be {expected}{shown}."

    def repo_folder(written: str) -> str:
        try:
            return os.path.realpath(expand_path(written, folder, where))
        except UserError as error:
            ignored.append(f"{error} That entry counts only if a folder has that very name.")
            return os.path.realpath(folder / os.path.expanduser(written))  # As on a disk to come.

    read = READERS[key]
    left_out: list[values.BadPart] = []
    try:
        value: Any = (
            read(raw, left_out) if isinstance(read, values.SetOf | values.Table) else read(raw)
        )
    except ValueError as expected:
        raise UserError(complaint(expected)) from None
    ignored.extend(f"{complaint(part)} That entry is ignored." for part in left_out)
    if key in TABLES_BY_PATH:
        return {repo_folder(written): item for written, item in value.items()}
    return expand_path(value, folder, where) if key in PATHS and value else value


def keys_in(config_file: Path) -> dict[str, Any]:
    """Return each setting's raw value by its full key. An unknown key raises UserError."""
    return place_settings(_read_toml(config_file), config_file, READERS).settings


def path_variables(config_file: Path) -> list[str]:
    """Return the names of the variables that the file's paths use. Raises UserError."""
    paths = []
    for key, value in keys_in(config_file).items():
        if key in PATHS:
            paths.append(str(value))
        elif key in TABLES_BY_PATH and isinstance(value, dict):
            paths.extend(value)
    return [name for path in paths for name in variables_in(path)]


def config_text(config_file: Path) -> str:
    """Return the file's text, whatever its encoding mark and line ends. Empty if missing."""
    try:
        with config_file.open("rb") as file:
            raw = file.read(MAX_CONFIG + 1)
        if len(raw) > MAX_CONFIG:
            raise UserError(f"{config_file} is over 1 MB.")
        is_utf16 = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        text = raw.decode("utf-16" if is_utf16 else "utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise UserError(f"Cannot read {config_file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UserError(f"{config_file} is not UTF-8 text.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _read_toml(config_file: Path) -> dict[str, Any]:
    """Parse the file. The error points out characters that pasting tends to bring in."""
    text = config_text(config_file)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        found = next((name for mark, name in PASTE_ARTEFACTS.items() if mark in text), None)
        hint = f"; it has {found}, as text pasted from a web page may" if found else ""
        if not hint and str(error).startswith("Invalid value"):
            hint = "; text needs quotes, and true and false are in lower case"
        elif not hint and re.match("Cannot declare .* twice", str(error)):
            hint = "; put those lines where that section's first are"
        elif not hint and re.search(r"^\s*[~/$][^=\n]*=", text, re.MULTILINE):
            hint = "; a path needs quotes, before the = too"
        raise UserError(f"{config_file} is not valid TOML: {error}{hint}.") from None
