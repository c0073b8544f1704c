"""Cutting a push to the size that a service takes, and what a Web Push holds. No I/O."""

import json
import urllib.parse
from collections.abc import Callable

from crook.actors.reactors.alerts.alert import TEST_PANE, Notice
from crook.actors.support.json_objects import Json

MAX_WEB_PUSH = 3993  # What encryption leaves of 4,096 bytes, by RFC 8291.
# Some services take less than the RFC says, such as Mozilla's for Firefox on Android.
SMALL_WEB_PUSH = 1900
SHARES = (1.0, 0.75, 0.5, 0.25, 0.1)
# How many seconds a service keeps a push for a phone that is away.
LIFETIME = 3600
DECLARATIVE = 8030  # The mark of a Declarative Web Push.


def encoded(message: Json) -> bytes:
    """Compact JSON in UTF-8. Half of a surrogate pair, which no service takes, becomes "?"."""
    return json.dumps(message, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")


def fitted(notice: Notice, limit: int, wrap: Callable[[dict[str, str]], Json]) -> Json:
    """The message that `wrap` makes of the notice's data, with its texts shortened until it fits.

    The whole is measured, since a character takes up to seven bytes and some texts are in it twice.
    """
    for share in SHARES:
        if len(encoded(message := wrap(notice.data(share)))) <= limit:
            break
    return message


def web_push_message(notice: Notice, count: int, page: str = "", limit: int = MAX_WEB_PUSH) -> Json:
    """A Web Push. With the page's address, an alert is a Declarative Web Push too.

    Safari 18.4 and later then show it, and open the pane at a tap, with no service worker. Older
    ones hand it to the worker, so the plain fields stay at the top level, where every release's
    worker reads them. It is not `mutable`: that would wake the worker with no data.
    """

    def wrap(data: dict[str, str]) -> Json:
        message: Json = {"server_name": notice.short_server_name(), **data, "count": str(count)}
        if not (page and notice.status):
            return message
        names = (data["server_name"], data.get("project"), data["agent_title"])
        notification = {
            "title": " · ".join(filter(None, names)) or "crook",  # WebKit refuses an empty one.
            "body": "\n".join(filter(None, (data["body"], data.get("detail")))),
            "navigate": page + _screen_of(notice),  # WebKit refuses a relative one.
            "tag": notice.tag,
            # By these, the page closes an alert that is out of date.
            "data": {key: data[key] for key in ("agent", "status", "news") if key in data},
            "app_badge": count,  # WebKit read it here at first, and now at the top level.
        }
        return message | {"web_push": DECLARATIVE, "notification": notification, "app_badge": count}

    return fitted(notice, limit, wrap)


def _screen_of(notice: Notice) -> str:
    if notice.pane in ("", TEST_PANE):
        return "#/"
    return f"#/pane/{urllib.parse.quote(notice.pane, safe='')}"
