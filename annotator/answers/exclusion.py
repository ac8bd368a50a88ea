"""Taking an annotator's work out of every count, and putting it back. Nothing is deleted."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store.tables import Assignment, Pair, Ruling, State, User


def set_excluded(session: Session, user: User, excluded: bool, rules: Rules) -> int:
    """Returns how many labels they have. The pairs that lose one go back into the queue."""
    theirs, before = select(Assignment).filter_by(user_id=user.id), labels.state_of_answers(user)
    answered = session.scalars(theirs.filter_by(state=before)).all()
    user.excluded = excluded
    for assignment in answered:
        leases.move(session, assignment, labels.state_of_answers(user))
    for assignment in session.scalars(theirs.filter_by(state=State.LEASED)).all():
        leases.move(session, assignment, State.LAPSED)
    ruled = session.scalars(select(Pair).join(Ruling).where(Ruling.user_id == user.id)).all()
    for pair in {*ruled, *(assignment.pair for assignment in answered)}:
        labels.settle(session, pair, rules)
    return len(answered)
