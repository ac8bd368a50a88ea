"""Pages about everybody's work. Only adjudication shows a person's answer to a pair."""

from flask import Response, abort, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from augment.annotator.answers import adjudication
from augment.annotator.queue import progress
from augment.annotator.store.tables import REAL, Pair, Role
from augment.annotator.web.site import area, me, site

blueprint = area("review", Role.ANNOTATOR)
disputes = area("disputes", Role.ADJUDICATOR)
blueprint.register_blueprint(disputes)


@blueprint.get("/progress")
def dashboard() -> str:
    with site().database.reading() as session:
        work, persons = progress.by_sense(session, site().rules()), progress.by_person(session)
    return render_template("progress.html", work=work, persons=persons)


@blueprint.get("/agreement")
def agreement() -> str:
    from augment.annotator.agreement import sources, summary  # pandas doubles the server's memory

    with site().database.reading() as session:
        figures = summary.summarise_workspace(sources.from_database(session))
    return render_template("agreement.html", summary=figures, tables=figures.tables())


@blueprint.get("/report")
def report() -> Response:
    if not ((file := site().report) and file.is_file()):
        abort(404, "There is no report yet. One is written by “augment report”.")
    # It carries its own styles and plots, and no script.
    policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"
    return Response(file.read_bytes(), headers={"Content-Security-Policy": policy})


@disputes.get("/adjudicate")
def adjudicate() -> str:
    rules, after = site().rules(), request.args.get("after", 0, type=int)
    with site().database.writing() as session:
        pair = adjudication.next_dispute(session, rules, min(max(after, 0), 2**31 - 1))
        votes = adjudication.reveal(session, pair, me(session)) if pair else []
        waiting = adjudication.waiting(session, rules)
    return render_template("adjudicate.html", pair=pair, votes=votes, waiting=waiting, last=after)


@disputes.route("/adjudicate/<int(max=2147483647):number>", methods=["GET", "POST"])
def ruling(number: int) -> ResponseReturnValue:
    rules = site().rules()
    with site().database.writing() as session:
        pair = session.get(Pair, number)
        if not pair or pair.stream not in REAL or not pair.is_finished(rules.settings.overlap):
            abort(404, "That pair does not have all its labels.")
        if request.method == "GET":
            votes = adjudication.reveal(session, pair, me(session))
            waiting = adjudication.waiting(session, rules)
            return render_template("adjudicate.html", pair=pair, votes=votes, waiting=waiting)
        adjudication.rule(session, pair, me(session), request.form["choice"], rules)
    return redirect(url_for(".adjudicate", after=number))
