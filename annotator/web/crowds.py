"""Setting up a crowd, and the link that its workers join by."""

import msgspec
from flask import Blueprint, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from augment.annotator import crowd
from augment.annotator.queue import progress
from augment.annotator.store.tables import Crowd, Role, Stream
from augment.annotator.web import accounts
from augment.annotator.web.site import area, field, me, number, site
from augment.discourse.errors import UserError

blueprint = Blueprint("crowds", __name__)
running = area("running", Role.ADMIN)
blueprint.register_blueprint(running)
PLATFORM_IDS = ("worker", "PROLIFIC_PID", "workerId")
"""What our own form, Prolific and Mechanical Turk call a worker's id."""


@blueprint.route("/join/<secret>", methods=["GET", "POST"])
def join(secret: str) -> ResponseReturnValue:
    with site().database.reading() as session:
        if not (task := crowd.linked(session, secret.replace("\0", ""))):
            abort(404, "This link leads to no task. Check that all of it was copied.")
    platform_id, problem = next(filter(None, map(field, PLATFORM_IDS)), ""), None
    try:
        if request.method == "POST":
            if not field("consent"):
                raise UserError("You can take part only if you consent.")
            with site().database.writing() as session:
                user = crowd.join(session, session.get_one(Crowd, task.id), platform_id)
                accounts.admit(session, user)
            return redirect(url_for("labelling.label"))
    except UserError as error:
        problem = error
    is_preview = field("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE"
    shown = {"crowd": task, "platform_id": platform_id, "is_preview": is_preview}
    return render_template("join.html", problem=problem, **shown), 400 if problem else 200


@running.route("/crowds", methods=["GET", "POST"])
def manage() -> ResponseReturnValue:
    problem = None
    try:
        if request.method == "POST":
            with site().database.writing() as session:
                crowd.create(session, _plan(), me(session))
            return redirect(url_for(".manage"))
    except UserError as error:
        problem = error
    with site().database.reading() as session:
        page = render_template(
            "crowds.html",
            crowds=[(task, crowd.roll(session, task)) for task in crowd.listed(session)],
            gold=progress.scores(session, Stream.GOLD),
            practice=progress.practice(session, me(session)).pairs,
            defaults=crowd.Plan("", ""),
            problem=problem,
        )
    return page, 400 if problem else 200


@running.post("/crowds/open")
def switch() -> ResponseReturnValue:
    with site().database.writing() as session:
        if task := session.get(Crowd, number("crowd")):
            task.open = bool(number("open"))
    return redirect(url_for(".manage"))


def _plan() -> crowd.Plan:
    try:
        typed = {name: field(name) for name in request.form if field(name)}
        return msgspec.convert(typed, crowd.Plan, strict=False)
    except msgspec.ValidationError as error:
        raise UserError(f"The form cannot be used: {error}.".replace("$.", "")) from None
