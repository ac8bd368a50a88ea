"""The pairs that were queued together, which can be withdrawn together."""

import msgspec
from sqlalchemy import delete, func, select, update
from sqlalchemy.orm import Session

from augment.annotator.store.tables import Bookmark, Fact, Pair
from augment.discourse.errors import unknown

_WITHDRAWALS = "withdrawals"


class Batch(msgspec.Struct):
    name: str
    withdrawn: bool
    pairs: int
    labels: int


def listed(session: Session) -> list[Batch]:
    """List the batches, oldest first."""
    sizes = select(Pair.batch, Pair.withdrawn, func.count(), func.sum(Pair.answers))
    groups = sizes.where(Pair.batch != "").group_by(Pair.batch, Pair.withdrawn)
    return [Batch(*row) for row in session.execute(groups.order_by(func.min(Pair.id)))]


def find(session: Session, name: str) -> Batch:
    batches = {batch.name: batch for batch in listed(session)}
    if name not in batches:
        raise unknown("batch", name, batches, "Each `augment extract` makes one.")
    return batches[name]


def withdraw(session: Session, name: str, *, undo: bool = False) -> Batch:
    session.execute(update(Pair).filter_by(batch=name).values(withdrawn=not undo))
    session.execute(delete(Bookmark))
    session.merge(Fact(name=_WITHDRAWALS, value=str(withdrawals(session) + 1)))
    return find(session, name)


def withdrawals(session: Session) -> int:
    """Count how often a batch has been withdrawn or put back, without reading a pair."""
    return int(session.scalar(select(Fact.value).filter_by(name=_WITHDRAWALS)) or 0)
