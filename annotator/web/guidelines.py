"""The Guidelines page, and the admin's ways to change it."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from msgspec.structs import replace

from augment.annotator import guidelines
from augment.annotator.answers import adjudication, labels
from augment.annotator.store.tables import Role
from augment.annotator.web.site import area, field, me, number, site

blueprint = area("guidelines", Role.ANNOTATOR)
editing = area("editing", Role.ADMIN)
blueprint.register_blueprint(editing)


@blueprint.get("/guidelines")
def read() -> str:
    with site().database.reading() as session:
        newest = labels.guidelines_version(session)
        shown = guidelines.numbered(session, number("version") if field("version") else newest)
    return render_template("guidelines.html", guidelines=shown, newest=newest)


@editing.route("/guidelines/edit", methods=["GET", "POST"])
def edit() -> ResponseReturnValue:
    if request.method == "GET":
        with site().database.reading() as session:
            return render_template("guidelines_edit.html", guidelines=guidelines.current(session))
    typed = {choice: field(choice) for choice in guidelines.DEFINITIONS if choice in request.form}
    with site().database.writing() as session:
        current = guidelines.current(session)
        if current.version == number("version"):
            guidelines.edit(session, me(session), field("instructions"), typed)
            return redirect(url_for("guidelines.read"))
    draft = replace(
        current, instructions=field("instructions"), definitions=current.definitions | typed
    )
    problem = (
        "The guidelines changed while you were editing. Read them, and save again to replace them."
    )
    return render_template("guidelines_edit.html", guidelines=draft, problem=problem), 409


@editing.post("/guidelines/pin")
def pin() -> ResponseReturnValue:
    with site().database.writing() as session:
        case = adjudication.case(session, labels.pair_with(session, field("pair")))
        guidelines.pin(session, me(session), case, field("note"))
    flash("The pair is now an example in the guidelines.")
    return redirect(url_for("disputes.case", pair_id=case.pair.id))


@editing.post("/guidelines/unpin")
def unpin() -> ResponseReturnValue:
    with site().database.writing() as session:
        guidelines.unpin(session, me(session), field("pair"))
    return redirect(url_for("guidelines.read"))
