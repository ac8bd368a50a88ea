"""Settling disagreements. A ruling is not a label, so it never moves the agreement figures."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, and_, func, select
from sqlalchemy.orm import Session

from augment.annotator.answers import boundaries, labels
from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    MODELS,
    PEOPLE,
    REJECTIONS,
    Assignment,
    Bounds,
    Claim,
    Label,
    Pair,
    Ruling,
    State,
    User,
    now,
)
from augment.discourse.errors import UserError
from augment.discourse.relation import digest

CLAIM = timedelta(minutes=10)


class Case(NamedTuple):
    """Everything that has been said about a pair."""

    pair: Pair
    votes: list[tuple[User, Label]]
    ruling: Ruling | None
    adjudicator: str | None

    @property
    def corrections(self) -> dict[Bounds, list[str]]:
        """Who moved the boundaries where."""
        moves = [(label.bounds, user.name) for user, label in self.votes]
        if self.ruling:
            moves.append((self.ruling.bounds, "as ruled"))
        return {bounds: [name for b, name in moves if b == bounds] for bounds, _ in moves if bounds}

    @property
    def commonest_bounds(self) -> Bounds | None:
        """Those of most people who gave a sense. Where there is no majority, the mined ones."""
        given = [label.bounds for _, label in self.votes if label.choice not in REJECTIONS]
        return next((bounds for bounds in given if 2 * given.count(bounds) > len(given)), None)

    @property
    def version(self) -> str:
        """Changes with any answer or ruling, so that nobody rules on what they have not seen."""
        said = [*(label for _, label in self.votes), self.ruling]
        return digest(*(str(one and one.id) for one in said))


def is_disputed(rules: Rules) -> ColumnElement[bool]:
    return and_(Pair.outcome.is_(None), Pair.is_finished(rules.settings.overlap), Pair.in_use())


def waiting(session: Session, rules: Rules) -> int:
    return session.scalars(select(func.count(Pair.id)).where(is_disputed(rules))).one()


def next_dispute(
    session: Session, rules: Rules, after: int = 0, viewer: User | None = None
) -> Pair | None:
    """The first one after the pair with that id that nobody but `viewer` has open."""
    disputes = select(func.min(Pair.id)).where(is_disputed(rules), Pair.id.not_in(_claimed(viewer)))
    number = session.scalar(disputes.where(Pair.id > after)) or session.scalar(disputes)
    return session.get(Pair, number) if number else None


def is_free(session: Session, pair: Pair, viewer: User) -> bool:
    """Whether a dispute is still unsettled, and nobody else has it open."""
    return not pair.outcome and pair.id not in session.scalars(_claimed(viewer)).all()


def claim(session: Session, pair: Pair, user: User) -> None:
    session.merge(Claim(user_id=user.id, pair_id=pair.id, expires=now() + CLAIM))


def reveal(session: Session, pair: Pair, viewer: User) -> None:
    """Whoever sees a pair's answers is never asked to label it, and cannot change their label."""
    assignment = leases.assign(session, pair, viewer)
    assignment.revealed = True
    if assignment.state in (State.LEASED, State.LAPSED):
        leases.move(session, assignment, State.SKIPPED)


def unrevealed(session: Session, pairs: Collection[int], viewer: User) -> set[int]:
    theirs = select(Assignment.pair_id).filter_by(user_id=viewer.id, revealed=True)
    return set(pairs) - set(session.scalars(theirs.where(Assignment.pair_id.in_(pairs))))


def case(session: Session, pair: Pair) -> Case:
    """Show it only to someone that it has been revealed to."""
    votes = labels.current(User, Label, by=PEOPLE + MODELS).where(Pair.id == pair.id)
    given = [(user, label) for user, label in session.execute(votes.order_by(User.name))]
    ruled = session.execute(labels.RULINGS.where(Ruling.pair_id == pair.id)).first()
    return Case(pair, given, *(ruled or (None, None)))


def rule(
    session: Session,
    pair: Pair,
    user: User,
    choice: str,
    rules: Rules,
    bounds: Bounds | None = None,
) -> None:
    if choice not in (*rules.labels.level2, *REJECTIONS):
        raise UserError(f"{choice!r} is not a possible ruling.")
    reveal(session, pair, user)
    bounds = None if choice in REJECTIONS else boundaries.checked(pair, bounds)
    session.add(Ruling(pair_id=pair.id, user_id=user.id, choice=choice, bounds=bounds))
    labels.update_counts(session, [pair], rules)


def rulings(session: Session) -> dict[int, tuple[Ruling, str]]:
    """For each pair's id, the ruling that stands and who made it."""
    oldest_first = reversed(session.execute(labels.RULINGS).all())
    return {ruling.pair_id: (ruling, name) for ruling, name in oldest_first}


def _claimed(but_by: User | None) -> Select[int]:
    claimed = select(Claim.pair_id).where(Claim.expires > now())
    return claimed.where(Claim.user_id != but_by.id) if but_by else claimed
