"""Logs go to standard error, readable or as JSON lines. Never a token or a pane's text."""

import contextlib
import logging
import sys
from typing import Any

import structlog


class _StderrLogger:
    """Writes log lines. A full disk or a closed pipe loses the line, and harms nothing else."""

    def msg(self, line: str) -> None:
        with contextlib.suppress(OSError, ValueError):
            print(line, file=sys.stderr, flush=True)

    debug = info = warning = error = exception = critical = msg


class _StructlogHandler(logging.Handler):
    """Passes the standard library's logging, which hypercorn, Quart and trio use, to structlog."""

    def emit(self, record: logging.LogRecord) -> None:
        structlog.get_logger().error(record.getMessage(), exc_info=record.exc_info)


def configure_logs(form: str, *, quiet: bool = False) -> None:
    """Set up logging as "text" or "json". `quiet` keeps only warnings and errors."""
    renderers: list[Any]
    if form == "json":
        renderers = [
            structlog.processors.TimeStamper("iso"),
            structlog.processors.format_exc_info,
            structlog.processors.JSONRenderer(),
        ]
    else:
        renderers = [
            # Away from a terminal, as in launchd's file, the log is read days later.
            structlog.processors.TimeStamper(
                "%H:%M:%S" if sys.stderr.isatty() else "%Y-%m-%d %H:%M:%S", utc=False
            ),
            # The default formatter would print local variables, and those hold tokens.
            structlog.dev.ConsoleRenderer(
                colors=sys.stderr.isatty(), exception_formatter=structlog.dev.plain_traceback
            ),
        ]
    structlog.configure(
        processors=[structlog.processors.add_log_level, *renderers],
        wrapper_class=structlog.make_filtering_bound_logger("warning" if quiet else "info"),
        logger_factory=lambda *_: _StderrLogger(),
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_StructlogHandler()], force=True)
