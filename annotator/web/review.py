"""Figures about everybody's work. None shows a person's answer to a pair."""

import re
import time

from flask import Response, abort, render_template, url_for
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.queue import progress
from augment.annotator.store.tables import Role
from augment.annotator.web.figures import Figures
from augment.annotator.web.site import area, me, site

blueprint = area("review", Role.ANNOTATOR)
oversight = area("oversight", Role.ADJUDICATOR)
blueprint.register_blueprint(oversight)
STEP, STEP_SECONDS = 10, 60


@blueprint.get("/progress")
def dashboard() -> str:
    with site().database.reading() as session:
        is_live = me(session).may(Role.ADJUDICATOR)
        work = progress.by_sense(session, site().rules()) if is_live else _in_steps(session)
        persons = progress.by_person(session)
    return render_template("progress.html", work=work, persons=persons, is_live=is_live, step=STEP)


@blueprint.get("/agreement")
def agreement() -> str:
    return _figures("agreement.html", site().agreement)


@oversight.get("/reliability")
def reliability() -> str:
    return _figures("reliability.html", site().reliability)


@blueprint.get("/report")
def report() -> Response:
    if not ((file := site().report) and file.is_file()):
        abort(404, "There is no report yet. One is written by “augment report”.")
    link = f'<a href="{url_for(".dashboard")}">← Back to the workbench</a>'
    back = f'<nav style="padding: 0.8rem 1.25rem">{link}</nav>'.encode()
    page = re.sub(
        rb"<body[^>]*>|(?=<(?:main|header)\b)|\Z", rb"\g<0>" + back, file.read_bytes(), count=1
    )
    # It carries its own styles and plots, and no script.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    return Response(page, headers={"Content-Security-Policy": policy})


def _in_steps(session: Session) -> progress.Progress:
    """Counts that moved with each answer would show which pairs are gold, and who agreed."""
    rules = site().rules()
    moment = (labels.latest(session) // STEP, time.time() // STEP_SECONDS, rules)
    if site().progress[0] != moment:
        site().progress = (moment, progress.by_sense(session, rules))
    return site().progress[1]


def _figures(template: str, figures: Figures) -> str:
    snapshot, is_current = figures.get()
    content = snapshot.content if snapshot else {}
    return render_template(template, snapshot=snapshot, is_current=is_current, **content)
