"""Signing in and out, and changing one's own password."""

from dataclasses import dataclass

import flask
from flask import Blueprint, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user, logout_user

from augment.annotator.store import people
from augment.annotator.store.tables import Role, User
from augment.annotator.web.site import me, require, site
from augment.discourse.errors import UserError
from augment.discourse.relation import digest

blueprint = Blueprint("accounts", __name__)
logins = LoginManager()


@dataclass
class Visitor(UserMixin):  # type: ignore[misc]
    user: User

    def get_id(self) -> str:
        """Changes with the password, which signs the person out everywhere."""
        return f"{self.user.id}:{digest(self.user.password_hash or '')}"


@logins.user_loader  # type: ignore[untyped-decorator]
def _visitor(identity: str) -> Visitor | None:
    with site().database.reading() as session:
        user = session.get(User, int(identity.partition(":")[0]))
    return Visitor(user) if user and user.active and Visitor(user).get_id() == identity else None


@blueprint.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    if request.method == "GET":
        return render_template("sign_in.html")
    try:
        user = _check(request.form["name"], request.form["password"])
    except people.Throttled as error:
        return render_template("sign_in.html", problem=error), 429
    if user is None:
        return render_template("sign_in.html", problem="That name or password is wrong."), 401
    flask.session.permanent = True
    login_user(Visitor(user))
    return redirect(url_for("labelling.label"))


@blueprint.post("/sign-out")
def sign_out() -> ResponseReturnValue:
    logout_user()
    return redirect(url_for(".sign_in"))


@blueprint.route("/account", methods=["GET", "POST"])
def account() -> ResponseReturnValue:
    if refusal := require(Role.ANNOTATOR):
        return refusal
    if request.method == "GET":
        return render_template("account.html")
    try:
        if not _check(current_user.user.name, request.form["current"]):
            raise UserError("The current password is wrong.")
        with site().database.writing() as session:
            people.set_password(user := me(session), request.form["new"])
    except UserError as error:
        return render_template("account.html", problem=error), 400
    login_user(Visitor(user))
    flash("Your password has been changed.")
    return redirect(url_for(".account"))


def _check(name: str, password: str) -> User | None:
    return people.sign_in(site().database, name, password, request.remote_addr or "")
