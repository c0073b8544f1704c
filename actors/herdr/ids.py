"""Session-qualified ids: "w1:p1" in the default session, "lab/w1:p1" in the session "lab"."""

DEFAULT_SESSION = "default"


def qualify(session: str, local_id: str) -> str:
    return local_id if session == DEFAULT_SESSION else f"{session}/{local_id}"


def split(qualified: str) -> tuple[str, str]:
    session, slash, local_id = qualified.partition("/")
    return (session, local_id) if slash else (DEFAULT_SESSION, qualified)


def canonical(qualified: str) -> str:
    """Clients may write "default/w1:p1"."""
    return qualify(*split(qualified))
