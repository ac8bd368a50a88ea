"""Settling disagreements. A ruling is not a label, so it never moves the agreement figures."""

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store.tables import REJECTIONS, Label, Pair, Ruling, State, User
from augment.discourse.errors import UserError


def is_disputed(rules: Rules) -> ColumnElement[bool]:
    return and_(Pair.outcome.is_(None), Pair.is_finished(rules.settings.overlap), Pair.in_use())


def waiting(session: Session, rules: Rules) -> int:
    return session.scalars(select(func.count(Pair.id)).where(is_disputed(rules))).one()


def next_dispute(session: Session, rules: Rules, after: int = 0) -> Pair | None:
    disputes = select(Pair).where(is_disputed(rules))
    return session.scalar(disputes.order_by(Pair.id <= after, Pair.id).limit(1))


def reveal(session: Session, pair: Pair, viewer: User) -> list[tuple[str, Label]]:
    """Each person's answer. Whoever has seen these is never asked to label the pair."""
    assignment = leases.assign(session, pair, viewer)
    if assignment.state not in (State.ANSWERED, State.EXCLUDED):
        leases.move(session, assignment, State.SKIPPED)
    votes = labels.standing(User.name, Label).where(Pair.id == pair.id).order_by(User.name)
    return [(name, label) for name, label in session.execute(votes)]


def rule(session: Session, pair: Pair, user: User, choice: str, rules: Rules) -> None:
    if choice not in (*rules.labels.level2, *REJECTIONS):
        raise UserError(f"{choice!r} is not a possible ruling.")
    session.add(Ruling(pair_id=pair.id, user_id=user.id, choice=choice))
    labels.settle(session, pair, rules)


def rulings(session: Session) -> dict[int, tuple[str, str]]:
    """For each pair's id, the latest ruling and who made it."""
    oldest_first = reversed(session.execute(labels.RULINGS).all())
    return {pair: (choice, name) for choice, name, pair in oldest_first}
