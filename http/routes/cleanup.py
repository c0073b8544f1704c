"""/cleanup: removing a work tree whose work is merged."""

from crook.actors.services.cleanup.plan import CleanedUp, CleanupPlan
from crook.actors.support.shapes import shape
from crook.http.server.routing import Resource, get, post


@shape
class CleanupQuery:
    """A work tree's top directory, as the `clean_up` chip gives it."""

    root: str


@shape
class CleanupPreview:
    """What would go, and what crook would still hold for the work tree afterwards.

    Unsent diff comments and design drafts are kept, but no agent is left to send them to.
    """

    plan: CleanupPlan
    unsent_comments: int
    design_drafts: int


@shape
class CleanupRequest:
    """A work tree, and the `seen` of the plan that the person was shown."""

    root: str
    seen: str


class CleanupRoutes(Resource):
    """Removing a finished work tree, with its panes and its branch."""

    @get("/cleanup/plan")
    async def preview(self, query: CleanupQuery) -> CleanupPreview:
        """What a clean-up would remove. It is a 409, with the reason, if there can be none."""
        services = self.services
        plan = await services.cleanups.plan(query.root)
        drafts = await services.drafts.store.waiting()
        return CleanupPreview(
            plan=plan,
            unsent_comments=len(await services.comments.store.unsent(plan.root)),
            design_drafts=sum(draft.tree == plan.root for draft in drafts),
        )

    @post("/cleanup")
    async def clean_up(self, body: CleanupRequest) -> CleanedUp:
        """Check everything again, close the panes, remove the folder, and delete the branch.

        It is a 409 if anything differs from the plan, or if a step fails. That says what was done.
        """
        return await self.services.cleanups.clean_up(body.root, body.seen)
