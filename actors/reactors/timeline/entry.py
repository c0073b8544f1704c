"""A timeline's entry, as it is stored and as /timeline gives it."""

import msgspec

from crook.actors.support.shapes import OMITTED, Omittable


# A struct, because an attrs field cannot be called "from".
class TimelineEntry(msgspec.Struct, frozen=True, kw_only=True):
    """One change of an agent's status, at `ts` in Unix milliseconds.

    `to` is "gone" if the agent left. `from` is there if the earlier status was seen, and `prev_ms`
    says how long it lasted if its start was seen too.

    One with `pull` is news of that pull request: `to` is "ci_failed", "pr_feedback" or "pr_ready".

    `id` rises with each entry. `said` is the start of the question, or of a turn's last words.
    `pane` is the id that the pane had then, which another may have now: find it by `terminal_id`
    or `conversation`. `moved` is on a "gone" whose pane only got another id.
    """

    id: Omittable[int] = OMITTED
    ts: int
    pane: str
    to: str
    from_: Omittable[str] = msgspec.field(name="from", default=OMITTED)
    prev_ms: Omittable[int] = OMITTED
    agent: Omittable[str] = OMITTED
    session: Omittable[str] = OMITTED
    workspace: Omittable[str] = OMITTED
    title: Omittable[str] = OMITTED
    pull: Omittable[int] = OMITTED
    detail: Omittable[str] = OMITTED
    terminal_id: Omittable[str] = OMITTED
    conversation: Omittable[str] = OMITTED
    project: Omittable[str] = OMITTED
    branch: Omittable[str] = OMITTED
    said: Omittable[str] = OMITTED
    moved: Omittable[bool] = OMITTED
