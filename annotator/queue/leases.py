"""Leasing pairs to people. Everything here runs inside `Database.writing`."""

import math
from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import ColumnElement, and_, bindparam, exists, func, or_, select, update
from sqlalchemy.orm import Session

from augment.annotator.queue import turns
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    KNOWN,
    REAL,
    TRAINING,
    Assignment,
    Bookmark,
    Pair,
    State,
    Stream,
    User,
    now,
)
from augment.discourse.relation import draw

AHEAD = 2
"""A person holds the pair on their screen and the next, so that they never wait for one."""
HOLDING = (State.LEASED, State.ANSWERED)
"""The states that take a place on a pair."""

# Built once: these run for every label.
_SEEN = exists().where(
    Assignment.pair_id == Pair.id,
    Assignment.user_id == bindparam("user"),
    Assignment.state != State.LAPSED,
)
_NEXT = (
    select(Pair)
    .where(
        Pair.stream == bindparam("stream"),
        Pair.position >= bindparam("start"),
        Pair.external_task.is_(None),
        ~Pair.withdrawn,
        or_(Pair.taken < bindparam("overlap"), Pair.position < bindparam("everyone")),
        or_(Pair.answers > 0, ~Pair.capped, Pair.sense.not_in(bindparam("full", expanding=True))),
        ~_SEEN,
    )
    .order_by(Pair.position)
    .limit(1)
)
_CURATED = select(func.count()).where(
    Pair.outcome == bindparam("sense"),
    Pair.is_finished(bindparam("overlap")),
    Pair.in_use(TRAINING),
)
# Everyone's lapsed leases and one person's live ones. The "+ 0" keeps the planner on the index of
# `expires`, and off that of all the person's assignments.
_LEASES = select(Assignment).where(
    or_(
        Assignment.expires <= bindparam("now"),
        and_(Assignment.expires > bindparam("now"), Assignment.user_id + 0 == bindparam("user")),
    )
)
_BOOKMARKS = select(Bookmark).where(Bookmark.user_id == bindparam("user"))


def lease(session: Session, user: User, rules: Rules) -> list[Pair]:
    """The pairs that `user` should label next, in order. Asking again renews their leases."""
    held = []
    for assignment in session.scalars(_LEASES, {"now": now(), "user": user.id}).all():
        if assignment.user_id == user.id and not assignment.pair.withdrawn:
            hold(session, assignment, rules)
            held.append(assignment)
        else:
            move(session, assignment, State.LAPSED)
    while len(held) < AHEAD and not user.excluded and (pair := _next(session, user, rules)):
        assignment = assign(session, pair, user)
        hold(session, assignment, rules)
        user.served = assignment.turn = user.served + 1
        held.append(assignment)
    return [assignment.pair for assignment in sorted(held, key=lambda a: a.turn)]


def assign(session: Session, pair: Pair, user: User) -> Assignment:
    """The assignment of `pair` to `user`. A new one holds no place on the pair yet."""
    assignment = session.get(Assignment, (pair.id, user.id))
    if assignment is None:
        session.add(assignment := Assignment(pair=pair, user_id=user.id, state=State.LAPSED))
    return assignment


def hold(session: Session, assignment: Assignment, rules: Rules) -> None:
    """Start a lease, or renew one that is no longer fresh."""
    term = timedelta(minutes=rules.settings.lease_minutes)
    if not assignment.expires or assignment.expires < now() + 0.9 * term:
        move(session, assignment, State.LEASED)
        assignment.expires = now() + term


def move(session: Session, assignment: Assignment, state: State) -> None:
    """Change an assignment's state, and with it the count of places taken on its pair."""
    pair, change = assignment.pair, (state in HOLDING) - (assignment.state in HOLDING)
    assignment.state, assignment.expires = state, None
    pair.taken += change
    if change < 0:
        passed = and_(Bookmark.stream == pair.stream, Bookmark.position > pair.position)
        session.execute(update(Bookmark).where(passed).values(position=pair.position))


def is_hinted(pair: Pair, rules: Rules) -> bool:
    """Only a connective that the author wrote is shown: a model's guess would bias people.

    It is the same for everyone who labels the pair, so that agreement can be split by it.
    """
    relation = pair.relation
    has_hint = relation.stripped and bool(relation.connective) and pair.stream != Stream.RESERVED
    return has_hint and draw(pair.key, "hint") >= rules.settings.blind_share


def why_empty(session: Session, user: User, rules: Rules) -> str:
    def any_pair(*conditions: ColumnElement[bool]) -> bool:
        found = select(Pair.id).where(Pair.in_use(), *conditions)
        return session.scalar(found.limit(1), {"user": user.id}) is not None

    here, unfinished = Pair.external_task.is_(None), Pair.answers < rules.settings.overlap
    if user.excluded:
        return "Your labels have been set aside. Ask whoever runs this project."
    if not any_pair():
        return "No pairs have been queued yet. They are added with “augment extract”."
    if not any_pair(unfinished):
        return "Every pair has all the labels it needs."
    if not any_pair(unfinished, here):
        return "The remaining pairs are being labelled in Label Studio."
    if not any_pair(unfinished, here, ~_SEEN):
        return "You have seen every remaining pair. They are waiting for someone else's label."
    if any_pair(unfinished, here, ~_SEEN, Pair.taken >= rules.settings.overlap):
        return "Other people have the remaining pairs open. Any that they leave will come back."
    return "The remaining pairs are for senses whose quota is full."


def _next(session: Session, user: User, rules: Rules) -> Pair | None:
    bookmarks = {mark.stream: mark for mark in session.scalars(_BOOKMARKS, {"user": user.id})}
    for stream in _streams(user, bookmarks, rules):
        if not (mark := bookmarks.get(stream)):
            session.add(mark := Bookmark(user_id=user.id, stream=stream, position=-math.inf))
            bookmarks[stream] = mark
        if mark.position == math.inf:
            continue
        pair = _first_open(session, user, rules, stream, mark.position)
        if not pair and stream in REAL and mark.position > -math.inf:
            # Going round again finds the pairs that a change of quota or overlap has opened.
            pair = _first_open(session, user, rules, stream, -math.inf)
        if pair:
            mark.position = pair.position
            return pair
        if stream in KNOWN:
            mark.position = math.inf  # Until a pair is added or freed, which moves bookmarks back.
    return None


def _streams(user: User, bookmarks: dict[str, Bookmark], rules: Rules) -> Iterator[Stream]:
    """The streams to try for this person's next pair, best first."""
    settings, turn = rules.settings, user.served + 1
    yield Stream.PRACTICE
    if draw(f"{user.id}/{turn}", "gold") < settings.gold_share:
        yield Stream.GOLD
    reached = {stream: max(0, mark.position + 1) for stream, mark in bookmarks.items()}
    yield from turns.streams(turn, reached, settings)


def _first_open(
    session: Session, user: User, rules: Rules, stream: Stream, start: float
) -> Pair | None:
    shared = {**dict.fromkeys(KNOWN, math.inf), Stream.RANDOM: rules.settings.everyone}
    limits = {"overlap": rules.settings.overlap, "everyone": shared.get(stream, -math.inf)}
    full: list[str] = []
    query = {"user": user.id, "stream": stream, "start": start, "full": full, **limits}
    while pair := session.scalar(_NEXT, query):
        if (
            pair.answers
            or stream in KNOWN
            or not pair.capped
            or not _is_full(session, pair.sense, rules)
        ):
            return pair
        full.append(pair.sense)
    return None


def _is_full(session: Session, sense: str, rules: Rules) -> bool:
    counted = {"sense": sense, "overlap": rules.settings.overlap}
    return sense in rules.want and session.scalars(_CURATED, counted).one() >= rules.want[sense]
