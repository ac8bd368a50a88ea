"""The admin's pages: people, and the export of labels."""

import io

from flask import Response, render_template, request
from flask.typing import ResponseReturnValue
from sqlalchemy.orm import Session

from augment.annotator.answers import export
from augment.annotator.store import people
from augment.annotator.store.tables import Role, User
from augment.annotator.web.site import area, me, site
from augment.discourse.errors import UserError

blueprint = area("team", Role.ADMIN)


@blueprint.route("/team", methods=["GET", "POST"])
def manage() -> ResponseReturnValue:
    # A new password is shown in this reply only: a redirect would have to carry it in a cookie.
    shown: dict[str, object] = {}
    try:
        if request.method == "POST":
            with site().database.writing() as session:
                shown["notice"] = _change(session, request.form["action"], request.form["name"])
    except UserError as error:
        shown["problem"] = error
    with site().database.reading() as session:
        page = render_template("team.html", users=people.everyone(session), roles=Role, **shown)
    return page, 400 if "problem" in shown else 200


@blueprint.get("/labels.csv")
def download() -> Response:
    file = io.StringIO()
    file.write("\ufeff")  # Without it, Excel does not read UTF-8.
    with site().database.reading() as session:
        export.write_csv(session, file)
    headers = {"Content-Disposition": "attachment; filename=labels.csv"}
    return Response(file.getvalue(), mimetype="text/csv", headers=headers)


def _change(session: Session, action: str, name: str) -> str:
    if action == "add":
        return _new_password(people.add(session, name, _role()))
    user = people.find(session, name)
    if user is me(session):
        raise UserError("Ask another admin to change your own account.")
    match action:
        case "password":
            return _new_password(user)
        case "role":
            user.role = _role()
            return f"{user.name} is now an {user.role}."
        case "remove" | "restore":
            user.active = action == "restore"
            return f"{user.name} {'can' if user.active else 'can no longer'} sign in."
    raise UserError(f"{action!r} is not an action.")


def _role() -> Role:
    if request.form["role"] not in list(Role):
        raise UserError("That is not a role.")
    return Role(request.form["role"])


def _new_password(user: User) -> str:
    return f"The password of {user.name}, shown only this once: {people.set_password(user)}"
