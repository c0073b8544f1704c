"""`crook import-gothalo`. It only ever reads gothalo's folder."""

import contextlib
import datetime
import json
import os
import sqlite3
from pathlib import Path
from typing import Any

from crook.actors.adapters.database import Database, StorageError
from crook.actors.services.devices.registry import Device, digest, insert, timestamp
from crook.actors.support.private_files import write_private
from crook.ops.commands.output import show
from crook.ops.daemon.settings import FIELDS, config_text, keys_in, load_settings
from crook.ops.daemon.state import daemon_lock
from crook.ops.errors import UserError
from crook.ops.folders import Folders


def _load(path: Path, kind: type) -> Any:
    """Read one of gothalo's JSON files, which holds a `kind`. A missing file reads as empty."""
    try:
        value = json.loads(path.read_bytes()) or kind()
    except FileNotFoundError:
        return kind()
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read {path}: {error}.") from None
    if not isinstance(value, kind):
        raise UserError(f"{path} is not as gothalo writes it.")
    return value


def _time(text: object) -> str:
    """Convert one of gothalo's times to UTC. Go's zero time, or a bad one, becomes now."""
    try:
        moment = datetime.datetime.fromisoformat(str(text)).astimezone(datetime.UTC)
        return moment.isoformat(timespec="microseconds") if moment.year > 1 else timestamp()
    except (ValueError, OverflowError):
        return timestamp()


def _device(record: Any, path: Path) -> Device:
    """Convert one record of gothalo's devices.json."""
    if not isinstance(record, dict) or not (record.get("id") and record.get("bearer")):
        raise UserError(f"{path} has a device with no id or no bearer.")
    return Device(
        id=str(record["id"]),
        name=str(record.get("name") or "device"),
        bearer_sha256=digest(str(record["bearer"]).encode()),
        fcm_token=str(record.get("fcm_token") or ""),
        paired_at=_time(record.get("paired_at")),
        last_seen=_time(record.get("last_seen")),
    )


def _settings(config: dict[str, Any], data: Path) -> dict[str, object]:
    """Return gothalo's settings under crook's keys, after checking each."""
    transport, push = (config.get(name) or {} for name in ("transport", "push"))
    key_file = data / (push.get("service_account_path") or "serviceAccount.json")
    addr = os.environ.get("GOTHALO_ADDR") or transport.get("addr") or ""
    found = {
        "addr": f"0.0.0.0{addr}" if addr.startswith(":") else addr,  # What Go takes it to mean.
        "public_url": os.environ.get("GOTHALO_PUBLIC_URL") or transport.get("public_url"),
        "server_name": config.get("server_name"),
        "allowed_origins": transport.get("allowed_origins"),
        "push.service_account": key_file.is_file() and str(key_file),
        "push.project": push.get("project_id"),
    }
    for key, value in found.items():
        try:
            if value:
                FIELDS[key].metadata["read"](value)
        except ValueError as expected:
            raise UserError(f"gothalo's {key} must be {expected}, not {value!r}.") from None
    return {key: value for key, value in found.items() if value}


def _add_settings(config_file: Path, settings: dict[str, object]) -> None:
    """Add the settings that config.toml lacks.

    They go at the top of the file, so that all that the user wrote stays as it is.
    """
    present = keys_in(config_file)
    sections = {key.partition(".")[0] for key in present if "." in key}
    lines = []
    for key, value in settings.items():
        line = f"{key} = {json.dumps(value, ensure_ascii=False)}"
        if key not in present and key.partition(".")[0] not in sections:
            lines.append(line)
            show(f"Set {line}")
        elif present.get(key) != value:
            show(f"Kept your own setting. gothalo has: {line}")
    if lines:
        config_file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        before = config_text(config_file)
        write_private(config_file.resolve(), "\n".join([*lines, before]).encode())


def run(folder: str | None) -> None:
    """Import from `folder`. Running it again adds nothing twice."""
    source = Path(folder or os.environ.get("GOTHALO_DIR") or "~/.gothalo").expanduser().absolute()
    if not (source / "config.json").is_file():
        raise UserError(f"There is no config.json in {source}.")
    config = _load(source / "config.json", dict)
    data = source / str(config.get("data_dir") or "")
    devices = [
        _device(record, data / "devices.json") for record in _load(data / "devices.json", list)
    ]
    try:
        settings = _settings(config, data)
    except (AttributeError, TypeError):
        raise UserError(f"{source / 'config.json'} is not as gothalo writes it.") from None
    folders = Folders.find()
    load_settings(folders.config_file)

    def store(db: sqlite3.Connection) -> int:
        """Insert the devices and the server id, and return how many devices were new."""
        added = 0
        for device in devices:
            with contextlib.suppress(sqlite3.IntegrityError):  # It was imported before.
                insert(db, device)
                added += 1
        if server_id := config.get("server_id"):
            db.execute("INSERT OR REPLACE INTO meta VALUES ('server_id', ?)", (str(server_id),))
        return added

    try:
        with daemon_lock(folders), contextlib.closing(Database(str(folders.database))) as database:
            show(
                f"Imported {database.run_now(store)} of {len(devices)} devices, and the server id."
            )
            _add_settings(folders.config_file, settings)
    except (StorageError, OSError) as error:
        raise UserError(str(error)) from None
    show("Stop gothalo and run `crook serve`: paired phones carry on as they are.")
