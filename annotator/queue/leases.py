"""Leasing pairs to people. All but `may_have_work` runs inside `Database.writing`."""

import math
from collections.abc import Collection, Container, Iterator
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Select, and_, bindparam, exists, func, or_, select, update
from sqlalchemy.orm import Session

from augment.annotator.queue import schedule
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
PLENTY = 10
"""They hold more only while this many untouched pairs are left for each one that they hold."""
GRACE = timedelta(minutes=2)
"""How long they keep their pairs after leaving the page."""


class Terms(NamedTuple):
    """How one person is served."""

    ahead: int = AHEAD
    """The most pairs that they may hold."""
    streams: Collection[Stream] = (*KNOWN, *REAL)
    gold_serials: Container[int] = ()
    """The serial numbers of their pairs that are gold, beside those drawn at random."""
    crowd_size: int = 0
    """For a worker, the votes that a pair needs. A crowd and the team never share a pair."""


USUAL = Terms()

# Built once: these run for every label.
SEEN = exists().where(
    Assignment.pair_id == Pair.id,
    Assignment.user_id == bindparam("user"),
    Assignment.state != State.LAPSED,
)
_UNSEEN = select(Pair).where(
    Pair.stream == bindparam("stream"),
    Pair.external_task.is_(None),
    ~Pair.withdrawn,
    ~Pair.public,
    or_(Pair.answers > 0, ~Pair.capped, Pair.sense.not_in(bindparam("full", expanding=True))),
    ~SEEN,
)
_HAS_A_PLACE = and_(
    Pair.taken < bindparam("overlap"),
    or_(Pair.taken == 0, (Pair.crowd_size > 0) == bindparam("crowd")),
)
_FOR_EVERYONE = Pair.position < bindparam("everyone")
_ANY_WITH_A_PLACE = _UNSEEN.where(_HAS_A_PLACE).order_by(Pair.taken).limit(1)
_ANY_FOR_EVERYONE = _UNSEEN.where(_FOR_EVERYONE).order_by(Pair.position).limit(1)
_NEXT = (
    _UNSEEN.where(Pair.position >= bindparam("start"), or_(_HAS_A_PLACE, _FOR_EVERYONE))
    .order_by(Pair.position)
    .limit(1)
)
# The order is that of the index in which unfinished pairs come first, so that no other is used.
IN_USE = select(Pair.id).where(Pair.in_use()).order_by(Pair.stream, Pair.taken)
_UNTOUCHED = select(func.count()).select_from(
    IN_USE.where(Pair.taken == 0).limit(bindparam("most")).subquery()
)
# The fewest places taken on a pair of each stream, which rules out most streams in one query.
_EMPTIEST = select(Pair.taken).order_by(Pair.taken).limit(1)
_LEAST_TAKEN = select(*(_EMPTIEST.filter_by(stream=stream).scalar_subquery() for stream in Stream))
_CURATED = select(func.count()).where(
    Pair.outcome == bindparam("sense"),
    Pair.is_finished(bindparam("overlap")),
    Pair.in_use(TRAINING),
)
# Everyone's lapsed leases and one person's live ones. The range and the "+ 0" keep the planner on
# the index of `expires`, and off that of all the person's assignments.
_OWN = and_(Assignment.expires > bindparam("now"), Assignment.user_id + 0 == bindparam("user"))
_LEASES = select(Assignment).where(
    Assignment.expires.between(datetime.min, datetime.max),
    or_(Assignment.expires <= bindparam("now"), _OWN),
)
_BOOKMARKS = select(Bookmark).where(Bookmark.user_id == bindparam("user"))


def lease(session: Session, user: User, rules: Rules, terms: Terms = USUAL) -> list[Pair]:
    """The pairs that `user` should label next, in order. Asking again renews their leases."""
    search = _Search(session, user, rules, terms)
    held: list[Pair] = []
    for assignment in sorted(session.scalars(_LEASES, _asking(user)), key=lambda a: a.serial):
        pair, is_own = assignment.pair, assignment.user_id == user.id and len(held) < terms.ahead
        # A quota can fill while a pair waits, so it is looked at again just before it is shown.
        is_late = len(held) == 1 and terms.ahead > AHEAD and search.is_over_quota(pair)
        if is_own and not (pair.withdrawn or pair.public or is_late):
            hold(session, assignment, rules)
            held.append(pair)
        else:
            move(session, assignment, State.LAPSED)
    wanted = terms.ahead
    if wanted > AHEAD:
        wanted = max(AHEAD, session.scalars(_UNTOUCHED, {"most": wanted * PLENTY}).one() // PLENTY)
    wanted = min(wanted, len(held) + AHEAD)  # Keep the write lock briefly. The page asks again.
    while len(held) < wanted and not user.excluded and (found := search.next()):
        assignment = assign(session, found, user)
        take(found, terms.crowd_size)
        hold(session, assignment, rules)
        user.served = assignment.serial = user.served + 1
        held.append(found)
    return held


def may_have_work(session: Session, user: User, rules: Rules, terms: Terms = USUAL) -> bool:
    """Whether `lease` could give them a pair. It only reads, so an idle tab holds nobody up."""
    search = _Search(session, user, rules, terms)
    streams = (stream for stream in terms.streams if stream != Stream.GOLD and not user.excluded)
    return bool(session.scalar(_LEASES.limit(1), _asking(user))) or any(map(search.any_in, streams))


def take(pair: Pair, crowd_size: int) -> None:
    """Whoever is first on a pair makes it the team's or a crowd's."""
    if not pair.taken and pair.stream in REAL:
        pair.crowd_size = crowd_size


def leave(session: Session, user: User) -> None:
    """Let the person's pairs go back soon, unless they return."""
    for assignment in session.scalars(select(Assignment).where(_OWN), _asking(user)):
        assignment.expires = now() + GRACE


def release(session: Session, user: User) -> None:
    for assignment in session.scalars(select(Assignment).where(_OWN), _asking(user)).all():
        move(session, assignment, State.LAPSED)


def assign(session: Session, pair: Pair, user: User) -> Assignment:
    """The assignment of `pair` to `user`. A new one holds no place on the pair yet."""
    assignment = session.get(Assignment, (pair.id, user.id))
    if assignment is None:
        session.add(assignment := Assignment(pair=pair, user_id=user.id, state=State.LAPSED))
    return assignment


def assign_many(
    session: Session, ids: Collection[tuple[int, int]]
) -> dict[tuple[int, int], Assignment]:
    """Do as `assign` does for these ids of pair and user, in two queries."""
    pair_ids = {pair_id for pair_id, _ in ids}
    pairs = {pair.id: pair for pair in session.scalars(select(Pair).where(Pair.id.in_(pair_ids)))}
    stored = session.scalars(select(Assignment).where(Assignment.pair_id.in_(pair_ids)))
    assignments = {(assignment.pair_id, assignment.user_id): assignment for assignment in stored}
    for pair_id, user_id in ids:
        if (pair_id, user_id) not in assignments:
            assignment = Assignment(pair=pairs[pair_id], user_id=user_id, state=State.LAPSED)
            session.add(assignments.setdefault((pair_id, user_id), assignment))
    return assignments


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
        pair.crowd_size = pair.crowd_size if pair.taken else 0
        passed = and_(Bookmark.stream == pair.stream, Bookmark.position > pair.position)
        # Through the session, each of these would flush and search every object that is loaded.
        session.connection().execute(update(Bookmark).where(passed).values(position=pair.position))


def is_hinted(pair: Pair, rules: Rules) -> bool:
    """Only a connective that the author wrote is shown: a model's guess would bias people.

    It is the same for everyone who labels the pair, so that agreement can be split by it.
    """
    relation = pair.relation
    has_hint = relation.stripped and bool(relation.connective) and pair.stream != Stream.RESERVED
    return has_hint and draw(pair.key, "hint") >= rules.settings.blind_share


def _asking(user: User) -> dict[str, Any]:
    return {"now": now(), "user": user.id}


class _Search:
    """Looks for one person's pairs, and remembers what it learns for one transaction."""

    def __init__(self, session: Session, user: User, rules: Rules, terms: Terms) -> None:
        self.session, self.user, self.rules, self.terms = session, user, rules, terms
        self.places = terms.crowd_size or rules.settings.overlap
        self.is_full: dict[str, bool] = {}
        self.is_open: dict[Stream, bool] = {}
        self.least_taken: dict[Stream, int | None] = {}

    @cached_property
    def bookmarks(self) -> dict[str, Bookmark]:
        return {m.stream: m for m in self.session.scalars(_BOOKMARKS, {"user": self.user.id})}

    def next(self) -> Pair | None:
        for stream in self._streams():
            if stream not in self.terms.streams or not self.any_in(stream):
                continue
            if not (mark := self.bookmarks.get(stream)):
                mark = Bookmark(user_id=self.user.id, stream=stream, position=-math.inf)
                self.session.add(self.bookmarks.setdefault(stream, mark))
            # Going round again finds the pairs that a change of quota or overlap has opened.
            for start in (mark.position, -math.inf):
                if pair := self._first(_NEXT, stream, start):
                    mark.position = pair.position
                    return pair
            self.is_open[stream] = False
        return None

    def any_in(self, stream: Stream) -> bool:
        """Unlike a search in order, this reads no finished pair."""
        if not self.least_taken:
            self.least_taken.update(
                zip(Stream, self.session.execute(_LEAST_TAKEN).one(), strict=True)
            )
        if (least := self.least_taken[stream]) is None:
            return False
        if stream not in self.is_open:
            has_room = stream in REAL and least < self.places
            shared = self._shared(stream) > 0 and self._first(_ANY_FOR_EVERYONE, stream)
            found = shared or (has_room and self._first(_ANY_WITH_A_PLACE, stream))
            self.is_open[stream] = bool(found)
        return self.is_open[stream]

    def is_over_quota(self, pair: Pair) -> bool:
        sense = pair.sense
        if pair.answers or pair.stream in KNOWN or not pair.capped or sense not in self.rules.want:
            return False
        if sense not in self.is_full:
            counted = {"sense": sense, "overlap": self.rules.settings.overlap}
            curated = self.session.scalars(_CURATED, counted).one()
            self.is_full[sense] = curated >= self.rules.want[sense]
        return self.is_full[sense]

    def _streams(self) -> Iterator[Stream]:
        """The streams to try for the next pair, best first."""
        settings, serial = self.rules.settings, self.user.served + 1
        yield Stream.PRACTICE
        chance = draw(f"{self.user.id}/{serial}", "gold")
        if chance < settings.gold_share or serial in self.terms.gold_serials:
            yield Stream.GOLD
        reached = {stream: max(0, mark.position + 1) for stream, mark in self.bookmarks.items()}
        yield from schedule.streams(serial, reached, settings)

    def _shared(self, stream: Stream) -> float:
        """The position up to which this person labels every pair, whatever the overlap."""
        if stream == Stream.RANDOM and not self.terms.crowd_size:
            return self.rules.settings.everyone
        return math.inf if stream in KNOWN else -math.inf

    def _first(self, query: Select[Pair], stream: Stream, start: float = 0) -> Pair | None:
        values = {
            "user": self.user.id,
            "stream": stream,
            "start": start,
            "overlap": self.places,
            "crowd": bool(self.terms.crowd_size),
            "everyone": self._shared(stream),
        }
        while True:
            full = [sense for sense, is_full in self.is_full.items() if is_full and stream in REAL]
            pair = self.session.scalar(query, values | {"full": full})
            if not (pair and self.is_over_quota(pair)):
                return pair
