"""HTTPS on the tailnet name: the first certificate, the port, and their lines in config.toml."""

import errno
import os
import stat
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tomlkit
import trio

from crook.actors.adapters.tailscale import replies
from crook.actors.adapters.tailscale.replies import TailscaleError
from crook.actors.support.private_files import write_private
from crook.bus.facts.tailnet import Site
from crook.ops.checks.reach import Survey
from crook.ops.daemon.settings import Settings, config_text
from crook.ops.daemon.tailnet_certificate import TailnetCertificate
from crook.ops.errors import UserError
from crook.ops.folders import Folders
from crook.ops.setup.record import Change, EditedConfig, Record
from crook.relay import hosts
from crook.relay.accepting import listen

SECTION = "tailscale"
OTHER_PORTS = range(8800, 8900)  # Past those of gothalo and Nudge.


def choose_site(settings: Settings, survey: Survey, serving: Site | None) -> Site:
    """The first port, from the one that is set, that is neither Tailscale's nor in use."""
    name, address = survey.node
    taken = set(survey.served_ports)
    if not hosts.is_loopback(settings.addr.host) or settings.addr.host in ("0.0.0.0", "::"):
        taken.add(settings.addr.port)  # The daemon's other listener, even if it is stopped now.
    for port in filter(None, (settings.tailscale_port, *OTHER_PORTS)):
        is_ours = serving is not None and (serving.address, serving.port) == (address, port)
        if port not in taken and (is_ours or trio.run(_is_free, address, port)):
            return Site(name=name, address=address, port=port)
    raise UserError(f"No port is free on {address}. Set tailscale.port to one that is.")


async def _is_free(address: str, port: int) -> bool:
    try:
        listen(address, port).socket.close()
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL:
            text = f"Tailscale has the address {address}, but no network interface here does."
            raise TailscaleError(text, replies.CONNECT) from None
        return False
    return True


def changes(settings: Settings, site: Site, record: Record) -> Iterator[Change]:
    """The certificate comes first: it is the likeliest to fail, and then nothing has changed."""
    folders = Folders.find()
    certificate = TailnetCertificate(folders)

    def certify() -> None:
        record.certificate = True
        record.save()
        trio.run(certificate.renew, site.name)

    if not certificate.is_good_for(site.name):
        text = f"Get a certificate for {site.name}. That can take a minute, "
        yield Change(f"{text}and puts the name in a public log, as for any certificate.", certify)
    keys: dict[str, bool | int] = {} if settings.tailscale_https else {"https": True}
    keys |= {} if settings.tailscale_port == site.port else {"port": site.port}
    if keys:
        lines = " and ".join(f"{SECTION}.{key} = {str(keys[key]).lower()}" for key in keys)
        if _is_read_only(folders.config_file):
            fix = f"Set {lines} in it yourself, and run this again."
            raise UserError(f"{folders.config_file} is read-only. {fix}")
        text = f"Serve the page and previews at {site.url}: set {lines} in {folders.config_file}."
        yield Change(text, lambda: _set(folders.config_file, keys, record))


def reversals(record: Record) -> Iterator[Change]:
    folders = Folders.find()
    if edit := record.config:
        text = f"Stop serving on the tailnet: take crook's lines out of {folders.config_file}."
        yield Change(text, lambda: _unset(folders.config_file, edit))
    if record.certificate:
        path = folders.tailnet_certificate
        yield Change(f"Remove {path}.", lambda: path.unlink(missing_ok=True))


def with_keys(text: str, keys: Mapping[str, int | None]) -> str:
    """The file's text with these keys of [tailscale], and its comments kept. None removes one.

    A file without that section gets them at its top. A new last section would capture whatever the
    user appends next, such as another machine.
    """
    document, on_top = tomlkit.parse(text), ""
    for key, value in keys.items():
        section = _section_with(key, document)
        if section is None and value is not None:
            on_top += f"{SECTION}.{key} = {tomlkit.item(value).as_string()}\n"
        elif value is not None:
            section[key] = value
        elif section and key in section:
            del section[key]
    if not document.get(SECTION):
        document.pop(SECTION, None)
    return on_top + tomlkit.dumps(document)


def _section_with(key: str, document: Mapping[str, Any]) -> Any:
    """The [tailscale] for `key`, or None. A `tailscale.KEY` line counts under any section."""
    for outer in document.values():
        inner = outer.get(SECTION) if isinstance(outer, Mapping) else None
        if isinstance(inner, Mapping) and key in inner:
            return inner
    return document.get(SECTION)


def _set(path: Path, keys: dict[str, bool | int], record: Record) -> None:
    text = config_text(path)
    edit = record.config or EditedConfig(path.read_bytes() if path.exists() else None, text, {})
    edit.keys |= keys
    record.config = edit
    record.save(about_to_write=path)
    _write(path, with_keys(text, keys).encode())


def _unset(path: Path, edit: EditedConfig) -> None:
    """Put the file back byte for byte, or only crook's keys if it has been edited since."""
    before, now = edit.text_before, config_text(path)
    if now == with_keys(before, edit.keys) and edit.before is None:
        path.resolve().unlink()
    elif now == with_keys(before, edit.keys):
        _write(path, edit.before or b"")
    elif now:
        earlier = tomllib.loads(before)
        had = {key: (_section_with(key, earlier) or {}).get(key) for key in edit.keys}
        if (restored := with_keys(now, had)) != now:
            _write(path, restored.encode())


def _is_read_only(path: Path) -> bool:
    """Whether the file is not crook's to replace, as when Nix makes it."""
    target = path.resolve()
    if not target.exists():
        return False
    return not (target.stat().st_mode & stat.S_IWUSR and os.access(target.parent, os.W_OK))


def _write(path: Path, content: bytes) -> None:
    """Write through a link, as into a repo of dotfiles, and keep the file's mode."""
    if _is_read_only(path):
        raise UserError(f"{path} is read-only. Make that change yourself, and run this again.")
    target = path.resolve()
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    mode = target.stat().st_mode if target.exists() else 0o600
    write_private(target, content)
    target.chmod(mode)
