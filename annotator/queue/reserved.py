"""Documents that are set aside for scoring."""

from collections.abc import Collection, Mapping

from sqlalchemy import ColumnElement, delete, exists, or_, select
from sqlalchemy.orm import Session

from augment.annotator.store.tables import (
    TRAINING,
    Assignment,
    Label,
    Pair,
    ReservedDocument,
    Stream,
)
from augment.discourse.relation import Relation

_TOUCHED = or_(
    Pair.taken > 0, Pair.external_task.is_not(None), exists().where(Label.pair_id == Pair.id)
)


def documents(session: Session) -> dict[str, str]:
    """Map each reserved document to its split."""
    return {row.name: row.split for row in session.scalars(select(ReservedDocument))}


def pairs(session: Session) -> list[Relation]:
    return _relations(session, Pair.stream == Stream.RESERVED)


def sample(session: Session) -> list[Relation]:
    """List the queued pairs that were drawn at random."""
    return _relations(session, Pair.in_use([Stream.SAMPLE]))


def started(session: Session) -> set[str]:
    """Name the documents with a training pair that has been labelled, or is in someone's hands."""
    return {pair.document for pair in _relations(session, Pair.stream.in_(TRAINING) & _TOUCHED)}


def set_aside(session: Session, splits: Mapping[str, str], arriving: Collection[str] = ()) -> None:
    """Reserve documents, and stop serving the training pairs that were queued from them.

    An untouched pair whose key is `arriving` makes way, to be queued again as a reserved one.
    """
    known = documents(session)
    session.add_all(ReservedDocument(name=n, split=s) for n, s in splits.items() if n not in known)
    for pair in session.scalars(select(Pair).where(Pair.stream.in_(TRAINING), ~_TOUCHED)).all():
        if pair.key in arriving:
            session.execute(delete(Assignment).filter_by(pair_id=pair.id))
            session.delete(pair)
        elif pair.relation.document in splits:
            pair.stream = Stream.SHELVED


def _relations(session: Session, condition: ColumnElement[bool]) -> list[Relation]:
    return [p.relation for p in session.scalars(select(Pair).where(condition).order_by(Pair.key))]
