"""Nudge's routes, which are served under /review, and the drafts that relayed pages save."""

import trio
from quart import Blueprint, Response, request

from crook.actors.adapters.herdr.client import HerdrDown
from crook.actors.reactors.reviews.archive import ID, Pick
from crook.actors.reactors.reviews.review import MAX_COMMENT, parse_review
from crook.actors.reactors.reviews.tracker import UNKNOWN_PROJECT, NeedsConfirmation
from crook.actors.support.errors import Invalid
from crook.actors.support.json_objects import Json
from crook.bus import wait_until
from crook.http.server.access import admin_only, for_reviews
from crook.http.server.services import Services
from crook.http.server.wire import Body, Failure, argument, number, raw_body, reply

MAX_REVIEW, MAX_BLOB = 32 * 1024 * 1024, 16 * 1024 * 1024
PICK_WAIT = 25.0
MAX_LISTED = 20


def _describe(services: Services, pick: Pick) -> Json:
    return {
        "pickId": pick.id,
        "paneId": pick.pane,
        "status": pick.status,
        "seq": pick.seq,
        "followUps": pick.follow_ups,
        "notePath": str(services.reviews.archive.note_path(pick.id)),
        "url": pick.url,
        "held": bool(pick.prompt) and pick.status == "queued",
    }


def nudge_routes(services: Services, *, always_confirmed: bool) -> Blueprint:
    routes = Blueprint("nudge", __name__)
    reviews = services.reviews

    def find(pick_id: str) -> Pick:
        if not ID.fullmatch(pick_id):
            raise Invalid("That is not a review's id.")
        if pick_id not in reviews.picks:
            raise Failure(404, "There is no such review. They are kept for seven days.")
        return reviews.picks[pick_id]

    async def look_again() -> None:
        await services.freshness.ensure(new_snapshot=True, new_sample=True)
        if not any(services.bus.sessions.values()):
            raise HerdrDown("No Herdr session is answering.")

    @routes.errorhandler(NeedsConfirmation)
    async def unconfirmed(error: NeedsConfirmation) -> Response:
        return reply({"error": str(error), "needsConfirm": True}, 409)

    @routes.get("/targets")
    @for_reviews
    async def targets() -> Response:
        url = argument(request, "url")
        await look_again()
        project = await reviews.targets.project_of(url)
        candidates = await reviews.targets.candidates(project) if project else []
        message = f"No agent works in {project.scope}." if project else UNKNOWN_PROJECT
        return reply(
            {
                "projectDir": project and project.directory,
                "scope": project and project.scope,
                "resolved": candidates[0] if candidates else None,
                "candidates": candidates,
                "source": "lsof" if project else "none",  # Nudge's word for "found".
                **({} if candidates else {"message": message}),
            }
        )

    @routes.post("/blob")
    @for_reviews
    async def blob() -> Response:
        content = await raw_body(MAX_BLOB)
        return reply({"blobId": await reviews.on_disk(lambda: reviews.archive.save_blob(content))})

    @routes.post("/send")
    @for_reviews
    async def send() -> Response:
        body = await Body.read(MAX_REVIEW)
        review, pane_id = parse_review(body.values), body.required("paneId")
        await look_again()
        pick = await reviews.send(
            review, pane_id, confirmed=always_confirmed or body.boolean("confirm")
        )
        if (draft_id := body.text("draftId")) and ID.fullmatch(draft_id):
            await reviews.on_disk(
                lambda: reviews.archive.save_draft({"id": draft_id, "pickId": pick.id})
            )
        return reply(_describe(services, pick))

    @routes.get("/pick")
    @for_reviews
    async def progress() -> Response:
        pick, since = find(argument(request, "id")), number("since", -1)
        with trio.move_on_after(PICK_WAIT):
            await wait_until(lambda: pick.seq != since, services.bus.reviews)
        return reply(_describe(services, pick))

    @routes.post("/pick/follow-up")
    @for_reviews
    async def follow_up() -> Response:
        body = await Body.read()
        pick, comment = find(body.required("pickId")), body.required("comment").strip()
        if not 0 < len(comment) <= MAX_COMMENT:
            raise Invalid(f"A comment is 1 to {MAX_COMMENT} characters.")
        await look_again()
        await reviews.follow_up(
            pick, comment, confirmed=always_confirmed or body.boolean("confirm")
        )
        return reply({**_describe(services, pick), "followUp": pick.follow_ups})

    return routes


def blueprint(services: Services) -> Blueprint:
    routes = Blueprint("reviews", __name__)
    routes.register_blueprint(nudge_routes(services, always_confirmed=False), url_prefix="/review")
    reviews = services.reviews

    @routes.get("/review/list")
    async def everything() -> Response:
        drafts = [
            draft for draft in await reviews.on_disk(reviews.archive.drafts) if "review" in draft
        ]
        sent = [
            _describe(services, pick) for pick in list(reviews.picks.values())[::-1][:MAX_LISTED]
        ]
        return reply({"drafts": drafts, "sent": sent})

    @routes.post("/review/discard")
    async def discard() -> Response:
        draft_id = (await Body.read()).required("draftId")
        await reviews.on_disk(lambda: reviews.archive.discard_draft(draft_id))
        return reply({"ok": True})

    @routes.post("/admin/review-token")
    @admin_only
    async def review_token() -> Response:
        device, bearer = await services.devices.pair("extension", reviews_only=True)
        return reply({"id": device.id, "bearer": bearer})

    return routes
