"""What every view needs: the database, the rules, and who is asking."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from flask import Blueprint, abort, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user
from sqlalchemy.orm import Session

from augment.annotator.settings import Rules
from augment.annotator.store.database import Database
from augment.annotator.store.tables import Role, User


@dataclass(frozen=True)
class Site:
    database: Database
    rules: Callable[[], Rules]
    report: Path | None


def site() -> Site:
    return cast(Site, current_app.extensions["site"])


def me(session: Session) -> User:
    return session.get_one(User, current_user.user.id)


def require(role: Role) -> ResponseReturnValue | None:
    if not current_user.is_authenticated:
        if request.path.startswith("/api/"):
            abort(401, "You are signed out.")
        return redirect(url_for("accounts.sign_in"))
    if not current_user.user.may(role):
        abort(403, f"This page needs the role {role}.")
    return None


def area(name: str, role: Role) -> Blueprint:
    """A blueprint whose every route needs `role`, so that none can forget to check."""
    blueprint = Blueprint(name, __name__)
    blueprint.before_request(lambda: require(role))
    return blueprint
