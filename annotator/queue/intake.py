"""Putting pairs into the queue, and in order."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import delete, func, insert, select, update
from sqlalchemy.orm import Session

from augment.annotator.settings import AnnotationSettings
from augment.annotator.store.tables import Bookmark, Pair, Stream
from augment.discourse.relation import Relation, digest


class Entry(NamedTuple):
    relation: Relation
    sense: str
    position: float


def draw(key: str, purpose: str) -> float:
    """A number from 0 to 1 that is random between pairs and purposes, and the same every time."""
    return int(digest(key, purpose), 16) / 2**64


def keys(session: Session) -> set[str]:
    return set(session.scalars(select(Pair.key)))


def enqueue(session: Session, entries: Iterable[Entry], settings: AnnotationSettings) -> int:
    """Add the pairs that are new, a random slice of them in random order. Returns how many."""
    new = sorted(_new(session, entries), key=lambda entry: draw(entry.relation.id, "slice"))
    in_slice = _count(session, Stream.RANDOM)
    opening = min(len(new), max(0, settings.opening - in_slice))
    size = opening + round(settings.random_share * (len(new) - opening))
    numbered = (entry._replace(position=n) for n, entry in enumerate(new[:size], in_slice))
    _insert(session, Stream.RANDOM, numbered)
    _insert(session, Stream.RANKED, new[size:])
    return len(new)


def add_known(session: Session, entries: Iterable[Entry], stream: Stream) -> int:
    """Add gold or practice pairs, whose `sense` is the right answer. Returns how many are new."""
    new, first = _new(session, entries), _count(session, stream)
    _insert(session, stream, (entry._replace(position=n) for n, entry in enumerate(new, first)))
    return len(new)


def waiting(session: Session) -> list[Relation]:
    """The ranked pairs that nobody has started on."""
    untouched = select(Pair).filter_by(stream=Stream.RANKED, taken=0, external_task=None)
    return [pair.relation for pair in session.scalars(untouched.order_by(Pair.key))]


def reorder(session: Session, order: Sequence[str]) -> None:
    """Serve ranked pairs in this order of keys, after those that someone has started on."""
    positions = {key: position for position, key in enumerate(order)}
    pairs = select(Pair.id, Pair.key, Pair.taken).filter_by(stream=Stream.RANKED)
    rows = session.execute(pairs.order_by(Pair.position)).all()
    moves = [
        {"id": number, "position": n - len(rows) if taken else positions.get(key, len(order) + n)}
        for n, (number, key, taken) in enumerate(rows)
    ]
    session.execute(update(Pair), moves)
    session.execute(delete(Bookmark).filter_by(stream=Stream.RANKED))


def _new(session: Session, entries: Iterable[Entry]) -> list[Entry]:
    known = keys(session)
    return list({e.relation.id: e for e in entries if e.relation.id not in known}.values())


def _count(session: Session, stream: Stream) -> int:
    return session.scalars(select(func.count(Pair.id)).filter_by(stream=stream)).one()


def _insert(session: Session, stream: Stream, entries: Iterable[Entry]) -> None:
    rows = [
        {
            "key": relation.id,
            "sense": sense,
            "stream": stream,
            "position": position,
            "content": msgspec.json.encode(relation).decode(),
        }
        for relation, sense, position in entries
    ]
    if rows:
        session.execute(insert(Pair), rows)
        session.execute(delete(Bookmark))
