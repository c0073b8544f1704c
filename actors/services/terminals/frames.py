"""The text frames of /attach."""

from typing import Literal

from crook.actors.support.shapes import shape


@shape
class ModeFrame:
    """The pane has gained or lost its agent."""

    type: Literal["mode"] = "mode"
    agent: bool


@shape
class SizeFrame:
    """Tells a mirror to reset to this size. A full repaint follows."""

    type: Literal["size"] = "size"
    cols: int
    rows: int


@shape
class ResizeFrame:
    """Resize the real pane, to at most 1,000 each way. Without `mirror`, only an agent's."""

    type: Literal["resize"]
    cols: int
    rows: int


@shape
class ReleaseFrame:
    """Give the pane its own size back. Closing the socket does so too."""

    type: Literal["release"]


TerminalOutput = bytes | ModeFrame | SizeFrame
TerminalControl = ResizeFrame | ReleaseFrame
