"""`crook pair` and `crook devices`."""

import datetime
import json
import urllib.parse
from pathlib import Path

import segno

from crook.ops.checks.finding import BROKEN, Finding
from crook.ops.checks.reach import check_tailnet
from crook.ops.client import call_daemon, running_daemon
from crook.ops.commands.output import show, show_json, table
from crook.ops.daemon import values
from crook.ops.errors import UserError
from crook.relay import hosts

QUIET_ZONE = 3
BLACK_ON_WHITE, RESET = "\x1b[38;5;16;48;5;231m", "\x1b[0m"
LOCAL_ONLY_HINT = "This link works on this machine only. For a phone, run `crook setup`."
NO_ALERTS_HINT = "Alerts cannot work at this address, because it is not HTTPS. Run `crook setup`."


def pairing_link(url: str, code: str) -> str:
    """Return the link that pairs a browser. The code is in the fragment, which no server sees."""
    return f"{url}/#pair={code}"


def qr_code(content: str) -> str:
    """Draw a QR code, two rows to a line, in its own colours so that it scans on any theme."""
    rows = [list(row) for row in segno.make_qr(content).matrix_iter(border=QUIET_ZONE)]
    rows.append([0] * len(rows[0]))
    lines = (
        "".join(" ▄▀█"[2 * bool(a) + bool(b)] for a, b in zip(top, bottom, strict=True))
        for top, bottom in zip(rows[::2], rows[1::2], strict=True)
    )
    return "\n".join(f"{BLACK_ON_WHITE}{line}{RESET}" for line in lines)


def show_code(*, for_app: bool, url: str) -> None:
    """Get a pairing code from the daemon, and print it as a QR code and as text."""
    try:
        url = values.url(url)
    except ValueError as expected:
        raise UserError(f"--url must be {expected}.") from None
    offer = call_daemon("/admin/pairing", {})
    obstacles = [] if url else _obstacles_on_tailnet()
    url = url or offer["url"] or running_daemon().url
    code = offer["code"]
    content = json.dumps({"url": url, "code": code}) if for_app else pairing_link(url, code)
    print(qr_code(content))
    show(f"Scan this with {'the gothalo app' if for_app else 'the camera of your phone'}:")
    show(f"  {content}")
    show(f"The code is {code}. It works once, for five minutes.")
    if obstacles:
        obstacles[0].show()
    elif hosts.is_loopback(urllib.parse.urlsplit(url).hostname or ""):
        show(LOCAL_ONLY_HINT)
    elif url.startswith("http:") and not for_app:
        show(NO_ALERTS_HINT)


def _obstacles_on_tailnet() -> list[Finding]:
    """What `doctor` would call broken there, such as Tailscale being down or a new name."""
    status = call_daemon("/admin/status")
    found = check_tailnet(status) if "tailnet" in status else ()
    return [finding for finding in found if finding.level == BROKEN]


def show_devices(*, as_json: bool) -> None:
    answer = call_daemon("/admin/devices")
    if as_json:
        return show_json(answer)
    if not answer["devices"]:
        return show("No device is paired. `crook pair` adds one.")
    rows = (
        (
            device["id"],
            device["name"] + (f", paired by {by}" if (by := device.get("paired_by")) else ""),
            _local_time(device["paired_at"]),
            _local_time(device["last_seen"]),
        )
        for device in answer["devices"]
    )
    return show(table(("ID", "NAME", "PAIRED", "LAST SEEN"), rows))


def _local_time(timestamp: str) -> str:
    """Format an ISO timestamp in local time."""
    return f"{datetime.datetime.fromisoformat(timestamp).astimezone():%Y-%m-%d %H:%M}"


def revoke_device(device_id: str) -> None:
    """Revoke a device, and name any other that may be the same phone.

    An iPhone's browser and its Home Screen app each have a token. Neither goes with the other,
    since the person may only be tidying up.
    """
    devices = call_daemon("/admin/devices")["devices"]
    show(f"Revoked {call_daemon('/admin/devices/revoke', {'id': device_id})['name']}.")
    parent = next((one.get("paired_by") for one in devices if one["id"] == device_id), None)
    family = {device_id, parent} - {None}
    for other in devices:
        if other["id"] != device_id and family & {other["id"], other.get("paired_by")}:
            show(f"{other['name']} may be the same phone, and can still get in.")
            show(f"  To lock it out too: crook devices revoke {other['id']}")


def show_extension(*, token: bool) -> None:
    """Print the extension's folder, or with `token` a new token for it."""
    folder = Path(__file__).resolve().parents[2] / "http/web/dist/extension"
    print(call_daemon("/admin/review-token", {})["bearer"] if token else folder)
