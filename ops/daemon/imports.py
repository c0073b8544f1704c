"""Getting ready to load the daemon's code, which is most of its start-up time and its memory."""

import gc
import importlib
import sys

# structlog loads these if they are installed, for features that crook does not use.
UNWANTED = ("rich", "greenlet")


def prepare_imports() -> None:
    """Collect garbage less often, and load structlog alone."""
    gc.set_threshold(10_000)  # With the usual 700, one push to many sockets sets off dozens too.
    hidden = [name for name in UNWANTED if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes it missing.
    try:
        importlib.import_module("structlog")
    finally:
        for name in hidden:
            del sys.modules[name]
