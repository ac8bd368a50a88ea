"""How far the work has come, by sense and by person."""

from statistics import median

import msgspec
from sqlalchemy import case, func, select
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    REAL,
    REJECTIONS,
    Assignment,
    Label,
    Pair,
    State,
    Stream,
    User,
)

RECENT = 2000
"""The pace is the median time of this many of the latest labels."""


class SenseProgress(msgspec.Struct):
    have: int = 0
    want: int = 0
    queued: int = 0
    """Pairs expected to have this sense that still need labels."""
    labelled: int = 0
    """Pairs expected to have it that have all their labels, whatever those say."""
    curated: int = 0
    """Pairs that everyone, or an adjudicator, gave this sense."""


class Progress(msgspec.Struct):
    senses: dict[str, SenseProgress]
    labels: int = 0
    disputed: int = 0
    rejected: int = 0
    labels_left: int = 0
    seconds_per_label: float | None = None
    hours_left: float | None = None


class PersonProgress(msgspec.Struct):
    name: str
    labels: int
    gold_right: int
    gold_seen: int


def by_sense(session: Session, rules: Rules) -> Progress:
    result = Progress(
        {s: SenseProgress(rules.have.get(s, 0), rules.want.get(s, 0)) for s in rules.labels.level2}
    )
    groups = (Pair.sense, Pair.outcome, Pair.answers)
    counts = select(*groups, func.count()).where(Pair.stream.in_(REAL)).group_by(*groups)
    unfinished = []
    for sense, outcome, answers, pairs in session.execute(counts):
        result.labels += answers * pairs
        row = result.senses.setdefault(sense, SenseProgress())
        if answers < rules.settings.overlap:
            row.queued += pairs
            unfinished.append((sense, answers, pairs))
            continue
        row.labelled += pairs
        if outcome is None:
            result.disputed += pairs
        elif outcome in REJECTIONS:
            result.rejected += pairs
        else:
            result.senses.setdefault(outcome, SenseProgress()).curated += pairs
    result.labels_left = sum(
        (rules.settings.overlap - answers) * pairs
        for sense, answers, pairs in unfinished
        if answers or sense not in rules.want or result.senses[sense].curated < rules.want[sense]
    )
    timed = select(Label.seconds).where(Label.seconds.is_not(None)).order_by(Label.id.desc())
    if seconds := [s or 0.0 for s in session.scalars(timed.limit(RECENT))]:
        result.seconds_per_label = median(seconds)
        result.hours_left = result.labels_left * result.seconds_per_label / 3600
    return result


def by_person(session: Session) -> list[PersonProgress]:
    right = func.sum(case((Label.choice == Pair.sense, 1), else_=0))
    gold = labels.standing(User.id, right, func.count(), streams=(Stream.GOLD,)).group_by(User.id)
    tested = {user: (correct, seen) for user, correct, seen in session.execute(gold)}
    answered = select(User.id, User.name, func.count()).join(Assignment)
    answered = answered.where(Assignment.state == State.ANSWERED).group_by(User.id)
    return [
        PersonProgress(name, count, *tested.get(user, (0, 0)))
        for user, name, count in session.execute(answered.order_by(User.name))
    ]


def answered_by(session: Session, user: User) -> int:
    own = select(func.count()).select_from(Assignment)
    return session.scalars(own.filter_by(user_id=user.id, state=State.ANSWERED)).one()
