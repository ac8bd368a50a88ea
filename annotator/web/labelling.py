"""The annotator's pages, and the two calls that the labelling page makes."""

from typing import Any

import msgspec
from flask import abort, render_template, request
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.queue import leases, progress
from augment.annotator.settings import Rules
from augment.annotator.store.tables import Pair, Role, Stream, User
from augment.annotator.web.site import area, me, site

blueprint = area("labelling", Role.ANNOTATOR)
PAGE = 50


@blueprint.get("/")
def label() -> str:
    with site().database.reading() as session:
        return render_template("label.html", done=progress.answered_by(session, me(session)))


@blueprint.get("/answers/<key>")
def revise(key: str) -> str:
    with site().database.reading() as session:
        assignment = labels.assignment_of(session, me(session), key.replace("\0", ""))
        if assignment.label is None:
            abort(404, "You have not answered that pair.")
        pair = _shown(assignment.pair, site().rules())
        earlier = {"choice": assignment.label.choice, "comment": assignment.label.comment}
        return render_template("label.html", revising=pair | {"earlier": earlier})


@blueprint.get("/answers")
def answers() -> str:
    page = min(max(request.args.get("page", 0, type=int), 0), 10**6)
    with site().database.reading() as session:
        own = labels.history(session, me(session), page, PAGE)
        return render_template("answers.html", own=own, page=page, more=len(own) == PAGE)


@blueprint.get("/guidelines")
def guidelines() -> str:
    return render_template("guidelines.html")


@blueprint.post("/api/next")
def upcoming() -> dict[str, Any]:
    with site().database.writing() as session:
        return _upcoming(session, me(session), site().rules())


@blueprint.post("/api/answers")
def save() -> dict[str, Any]:
    """Saves an answer and returns the next pairs. The reply leaves only after the commit."""
    try:
        answer = msgspec.json.decode(request.get_data(), type=labels.Answer)
    except msgspec.DecodeError as error:
        abort(422, f"The answer is malformed: {error}")
    rules = site().rules()
    with site().database.writing() as session:
        user = me(session)
        if request.headers.get("X-Annotator", str(user.id)) != str(user.id):
            abort(401, "Someone else has signed in on this browser.")
        labels.record(session, labels.assignment_of(session, user, answer.pair), answer, rules)
        return _upcoming(session, user, rules)


def _upcoming(session: Session, user: User, rules: Rules) -> dict[str, Any]:
    pairs = [_shown(pair, rules) for pair in leases.lease(session, user, rules)]
    return {"pairs": pairs, "reason": None if pairs else leases.why_empty(session, user, rules)}


def _shown(pair: Pair, rules: Rules) -> dict[str, Any]:
    """All that the browser learns of a pair. What must stay hidden is never sent."""
    relation = pair.relation
    return {
        "key": pair.key,
        "arg1": relation.arg1,
        "arg2": relation.arg2,
        "arg2First": relation.arg2_first,
        "before": relation.before,
        "after": relation.after,
        "hint": relation.connective if leases.is_hinted(pair, rules) else None,
        "solution": pair.sense if pair.stream == Stream.PRACTICE else None,
    }
