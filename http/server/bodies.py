"""Parts of request bodies that several routes take."""

from crook.actors.services.control import layout
from crook.http.server.wire import Body, Failure

MAX_FCM_TOKEN = 4096


def new_pane(body: Body) -> layout.NewPane:
    fields = ("split_from", "direction", "workspace_id", "label", "cwd")
    return layout.NewPane(**{field: body.text(field) for field in fields})


def fcm_token(body: Body, name: str) -> str:
    if len(token := body.text(name)) > MAX_FCM_TOKEN:
        raise Failure(400, f"{name} is too long.")
    return token
