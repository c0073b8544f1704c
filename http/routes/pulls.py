"""/pull/checks and /pull/threads: what is read from the forge only when someone asks."""

import trio

from crook.actors.projectors.suggestions.inputs import PULL
from crook.actors.services.findings import Findings, gathered, of_check, of_discussion
from crook.bus.facts.pulls import Pull, UnknownPull
from crook.http.server.queries import PaneQuery
from crook.http.server.routing import Resource, get
from crook.http.server.wire import Failure

DEADLINE = 35.0  # The page waits for forty seconds.
TOO_SLOW = "GitHub did not answer in time."


class PullRoutes(Resource):
    """The open pull request of a pane's branch."""

    @get("/pull/checks")
    async def checks(self, query: PaneQuery) -> Findings:
        """Its failed checks, with the ends of their logs."""
        pull = await self._open_pull(query.pane)
        with trio.move_on_after(DEADLINE):
            return gathered(pull.head, map(of_check, await self.services.forge.failed_checks(pull)))
        raise Failure(502, TOO_SLOW)

    @get("/pull/threads")
    async def threads(self, query: PaneQuery) -> Findings:
        """Its requests for changes and its unresolved threads, since the last push."""
        pull = await self._open_pull(query.pane)
        with trio.move_on_after(DEADLINE):
            discussions = await self.services.forge.discussions(pull)
            return gathered(pull.head, map(of_discussion, discussions))
        raise Failure(502, TOO_SLOW)

    async def _open_pull(self, pane_id: str) -> Pull:
        services = self.services
        pane = await services.herdr.find_pane(pane_id)
        await services.freshness.ensure([pane.id], needs=[PULL])
        match services.rules.observe(services.bus, pane, None)[PULL]:
            case Pull(state="open") as pull:
                return pull
            case UnknownPull(reason):
                raise Failure(502, reason)
        raise Failure(404, "This pane's branch has no open pull request.")
