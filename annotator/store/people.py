"""Accounts. People are switched off rather than deleted, so that their labels stay."""

import re
import secrets
from datetime import timedelta

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session
from werkzeug.security import check_password_hash, generate_password_hash

from augment.annotator.store.database import Database
from augment.annotator.store.tables import FailedSignIn, Role, User, now
from augment.discourse.errors import UserError, unknown

SHORTEST, LONGEST = 10, 200
TRIES = 5
THROTTLE = timedelta(minutes=5)


class Throttled(UserError):
    pass


def valid_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .@+'-]{0,119}", _folded(name)):
        raise UserError(
            f"{name!r} cannot be a name. Use up to 120 letters, digits, spaces and . @ + ' - _"
        )
    return _folded(name)


def valid_password(password: str) -> str:
    if not SHORTEST <= len(password) <= LONGEST:
        raise UserError(f"A password needs {SHORTEST} to {LONGEST} characters.")
    return password


def add(session: Session, name: str, role: Role = Role.ANNOTATOR) -> User:
    """The new person cannot sign in until they have a password."""
    name = valid_name(name)
    if named(session, name):
        raise UserError(f"There is already a user named {name!r}. Pick another name.")
    session.add(user := User(name=name, role=role))
    session.flush()
    return user


def named(session: Session, name: str) -> User | None:
    return session.scalar(select(User).filter_by(name=_folded(name)))


def find(session: Session, name: str) -> User:
    if user := named(session, name):
        return user
    raise unknown("user", name, session.scalars(select(User.name)), "Try `augment user add`.")


def everyone(session: Session) -> list[User]:
    return list(session.scalars(select(User).order_by(User.active.desc(), User.name)))


def set_password(user: User, password: str | None = None) -> str:
    """Sets the password, or a random one, and returns it. This ends the person's sign-ins."""
    if user.is_model:
        raise UserError(f"{user.name!r} is a model, and a model cannot sign in.")
    if password is None:
        password = "-".join(secrets.token_hex(2) for _ in range(4))
    user.password_hash = generate_password_hash(valid_password(password))
    return password


def sign_in(database: Database, name: str, password: str, address: str) -> User | None:
    attempt = {"name": _folded(name)[:200], "address": address}
    # The try is recorded before it is checked, so that many at once cannot slip past the limit.
    with database.writing() as session:
        session.execute(delete(FailedSignIn).where(FailedSignIn.at < now() - THROTTLE))
        tries = select(func.count()).select_from(FailedSignIn).filter_by(**attempt)
        if session.scalars(tries).one() >= TRIES:
            raise Throttled(f"Too many tries. Wait {THROTTLE.seconds // 60} minutes.")
        session.add(FailedSignIn(**attempt))
        user = named(session, name)
    if not (user and user.active and user.password_hash):
        generate_password_hash(password)  # Takes as long as a wrong password does.
        return None
    if not check_password_hash(user.password_hash, password):
        return None
    with database.writing() as session:
        session.execute(delete(FailedSignIn).filter_by(**attempt))
    return user


def _folded(name: str) -> str:
    return name.replace("\0", "").strip().casefold()
