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
class TextFrame:
    """The pane's last 1,000 rows, with their colours as SGR sequences. Sent only after `read`.

    They are `before`, the previous frame's lines from `keep_from` up to `keep_to`, and `after`.
    The first `history` rows are above the screen. If `wrapped`, the rows of one line are joined.
    `cut` says that the pane has older rows. While `desk_scrolled`, the binary frames show the
    older rows that the desk looks at.
    """

    type: Literal["text"] = "text"
    before: list[str]
    keep_from: int
    keep_to: int
    after: list[str]
    wrapped: bool
    history: int
    cut: bool
    desk_scrolled: bool


@shape
class UnfitFrame:
    """The size that this client asked for with `fit` does not hold.

    It was `taken` by another client, or `refused`: by Herdr, or because the pane's own size cannot
    be read, and so could not be given back.
    """

    type: Literal["unfit"] = "unfit"
    reason: Literal["taken", "refused"]


@shape
class NoticeFrame:
    """Tells a mirror why it gets no live stream, and what the person can do about it."""

    type: Literal["notice"] = "notice"
    text: str


@shape
class ReadFrame:
    """Ask for `text` frames from now on."""

    type: Literal["read"]
    wrapped: bool


@shape
class FitFrame:
    """As `resize`, but the size is given back unless this frame is repeated within 15 s.

    `client` is a name that lasts across reconnects. Only with `take` does another client lose
    the size to this one.
    """

    type: Literal["fit"]
    cols: int
    rows: int
    client: str
    take: bool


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


TerminalOutput = bytes | ModeFrame | SizeFrame | TextFrame | UnfitFrame | NoticeFrame
TerminalControl = ResizeFrame | FitFrame | ReleaseFrame | ReadFrame
