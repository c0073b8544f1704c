"""Checks that several routes make of a request's body."""

from crook.http.server.wire import Failure

MAX_FCM_TOKEN = 4096


def check_fcm_token(token: str, field: str) -> None:
    """Refuse a token that is too long to be FCM's."""
    if len(token) > MAX_FCM_TOKEN:
        raise Failure(400, f"{field} is too long.")
