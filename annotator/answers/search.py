"""Finding pairs by their text, or by what people said about them."""

import re
from typing import Literal

import msgspec
from sqlalchemy import ColumnElement, and_, exists, or_, select
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    MODELS,
    PEOPLE,
    REJECTIONS,
    Assignment,
    Label,
    Pair,
    Ruling,
    State,
    Stream,
    User,
)

Status = Literal["", "waiting", "disputed", "agreed", "ruled", "rejected", "corrected"]


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    text: str = ""
    """Words that the arguments must all hold, or a pair's id."""
    sense: str = ""
    person: str = ""
    state: Status = ""
    comment: str = ""
    """Text in a comment, or * for any comment."""


def is_open_to(session: Session, pair: Pair, viewer: User, rules: Rules) -> bool:
    return session.scalars(select(_visible(viewer, rules)).where(Pair.id == pair.id)).one()


def find(
    session: Session, query: Query, viewer: User, rules: Rules, after: int, size: int
) -> list[tuple[Pair, bool]]:
    """The next pairs by id, each with whether its answers may be shown.

    A search by what was said finds only such pairs: being found would give an answer away.
    """
    visible = _visible(viewer, rules)
    found = select(Pair, visible).where(Pair.in_use(by_index=False), Pair.id > after)
    if words := query.text.casefold().split():
        has_all = and_(*(Pair.searchable.contains(word, autoescape=True) for word in words))
        found = found.where(or_(has_all, Pair.key == query.text.strip()))
    if query.state == "waiting":
        found = found.where(~Pair.is_finished(rules.settings.overlap))
    if conditions := _about_answers(query, rules):
        found = found.where(*conditions, visible)
    return [(pair, shown) for pair, shown in session.execute(found.order_by(Pair.id).limit(size))]


def _about_answers(query: Query, rules: Rules) -> list[ColumnElement[bool]]:
    """A sense, a person and a comment must all be true of one answer, or of the ruling."""
    answer = select(Label.id).join(Assignment).join(User, User.id == Label.user_id)
    answer = answer.where(Assignment.pair_id == Pair.id, Assignment.state.in_(PEOPLE + MODELS))
    ruling = labels.RULINGS.where(Ruling.pair_id == Pair.id).order_by(None)
    is_ruled, is_finished = ruling.exists(), Pair.is_finished(rules.settings.overlap)
    has_moved = (answer.where(Label.bounds.is_not(None)), ruling.where(Ruling.bounds.is_not(None)))
    states = {
        "disputed": adjudication.is_disputed(rules),
        "agreed": and_(is_finished, Pair.outcome.not_in(list(REJECTIONS)), ~is_ruled),
        "ruled": is_ruled,
        "rejected": and_(is_finished, Pair.outcome.in_(list(REJECTIONS))),
        "corrected": or_(*(some.exists() for some in has_moved)),
    }
    conditions = [states[query.state]] if query.state in states else []
    if query.sense:
        answer = answer.where(or_(Label.choice == query.sense, Label.second == query.sense))
        ruling = ruling.where(Ruling.choice == query.sense, Pair.outcome == query.sense)
    if query.person:
        is_theirs = User.name == query.person
        answer, ruling = answer.where(is_theirs), ruling.where(is_theirs)
    if comment := query.comment.strip():
        pattern = f"(?i){re.escape(comment.removeprefix('*'))}"
        commented = answer.where(Label.comment != "", Label.comment.regexp_match(pattern))
        conditions.append(commented.exists())
    elif query.sense or query.person:
        conditions.append(or_(answer.exists(), ruling.exists()))
    return conditions


def _visible(viewer: User, rules: Rules) -> ColumnElement[bool]:
    """True of the pairs that this person is not waiting to be asked about."""
    own = exists().where(Assignment.pair_id == Pair.id, Assignment.user_id == viewer.id)
    behind_them = own.where(or_(Assignment.revealed, Assignment.state == State.ANSWERED))
    for_everyone = and_(Pair.stream == Stream.RANDOM, Pair.position < rules.settings.everyone)
    in_their_hands = own.where(Assignment.state == State.LEASED)
    finished = Pair.is_finished(rules.settings.overlap)
    return or_(and_(finished, ~for_everyone, ~in_their_hands), behind_them)
