"""/branch-info and /branch-delete, which gothalo's app calls around removing a work tree."""

from crook.actors.adapters.git.reader import printable
from crook.actors.services.cleanup.branches import BranchInfo, delete_branch, describe_branch
from crook.actors.services.control.layout import check_directory
from crook.actors.support.shapes import shape
from crook.http.server.routing import Resource, get, post


@shape
class WorkspaceQuery:
    """Names a workspace."""

    workspace_id: str


@shape
class DeleteBranchRequest:
    """A local branch to delete. `force` allows the loss of commits that are not merged."""

    repo_root: str
    branch: str
    force: bool = False


@shape
class DeletedBranch:
    """The branch has gone. It was at `sha`, and with `forced` it had unmerged commits."""

    branch: str
    deleted: bool = True
    forced: bool
    merged: bool
    merged_into: str
    sha: str
    upstream: str
    remote_deleted: bool = False


class BranchRoutes(Resource):
    """Deleting a work tree's branch."""

    @get("/branch-info")
    async def info(self, query: WorkspaceQuery) -> BranchInfo:
        """A workspace's branch, and what deleting it would lose."""
        return await describe_branch(self.services.herdr, self.services.git, query.workspace_id)

    @post("/branch-delete")
    async def delete(self, body: DeleteBranchRequest) -> DeletedBranch:
        """Delete a local branch that is not the default one, and that no work tree uses."""
        await check_directory(body.repo_root, "repo_root")
        branch = await self.services.background.run_detached(  # A killed git may leave its lock.
            lambda: delete_branch(self.services.git, body.repo_root, body.branch, force=body.force)
        )
        return DeletedBranch(
            branch=branch.name,
            forced=not branch.merged_into,
            merged=bool(branch.merged_into),
            merged_into=printable(branch.merged_into),
            sha=branch.commit,
            upstream=printable(branch.upstream),
        )
