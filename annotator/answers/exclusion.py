"""Taking an annotator's work out of every count, and putting it back. Nothing is deleted."""

from typing import NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from augment.annotator.answers import imported, labels, tallies
from augment.annotator.queue import intake
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.tables import Assignment, Ruling, State, User


class Work(NamedTuple):
    labels: int
    rulings: int


def annotator(session: Session, name: str) -> User:
    """A person, or a model under the name that its server or file gave it."""
    return people.named(session, name) or people.find(session, imported.name_of(name, model=True))


def set_excluded(session: Session, user: User, excluded: bool, rules: Rules) -> Work:
    """The pairs that lose a label go back into the queue."""

    def move(old: State, new: State) -> list[int]:
        theirs = update(Assignment).filter_by(user_id=user.id, state=old)
        moved = theirs.values(state=new, expires=None).returning(Assignment.pair_id)
        return list(session.scalars(moved))

    before, user.excluded = labels.state_of_answers(user), excluded
    answered = move(before, labels.state_of_answers(user))
    released = move(State.LEASED, State.LAPSED) if excluded else []
    ruled = set(session.scalars(select(Ruling.pair_id).filter_by(user_id=user.id)))
    tallies.recount(session, {*answered, *released, *ruled}, rules)
    intake.renumber(session)
    return Work(len(answered), len(ruled))
