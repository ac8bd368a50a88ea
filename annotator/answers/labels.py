"""Recording answers, and reading back the ones that stand."""

from collections.abc import Sequence
from typing import Annotated, Any

import msgspec
from msgspec import Meta
from sqlalchemy import Select, bindparam, select, update
from sqlalchemy.orm import Session, joinedload

from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    PEOPLE,
    REAL,
    REJECTIONS,
    SKIP,
    WITHDRAWN,
    Assignment,
    Label,
    Origin,
    Pair,
    Ruling,
    State,
    User,
)
from augment.discourse import senses
from augment.discourse.errors import UserError

MAX_COMMENT = 2000
_SHOWN_BY_US = (Origin.WEB, Origin.LABEL_STUDIO)
Word = Annotated[str, Meta(pattern=r"^[^\x00]{1,200}$")]


class Answer(msgspec.Struct, frozen=True, kw_only=True):
    token: Word
    pair: Word
    choice: Word
    direction: Word | None = None
    second: Word | None = None
    comment: Annotated[str, Meta(max_length=MAX_COMMENT)] = ""
    seconds: Annotated[float, Meta(ge=0)] | None = None


_SAVED = select(Label.id).where(Label.token == bindparam("token"))
_ASSIGNED = (
    select(Assignment)
    .join(Assignment.pair)
    .where(Pair.key == bindparam("key"), Assignment.user_id == bindparam("user"))
)
_CHOICES = (
    select(Label.choice)
    .join(Assignment)
    .where(Assignment.pair_id == bindparam("pair"), Assignment.state == State.ANSWERED)
)
RULINGS = (
    select(Ruling.choice, User.name, Ruling.pair_id)
    .join(User)
    .where(~User.excluded)
    .order_by(Ruling.id.desc())
)
"""Those that count, newest first."""
_RULING = RULINGS.where(Ruling.pair_id == bindparam("pair"))


def assignment_of(session: Session, user: User, key: str) -> Assignment:
    assignment = session.scalar(_ASSIGNED, {"key": key, "user": user.id})
    if assignment is None:
        raise UserError("That pair was not given to you.")
    return assignment


def record(
    session: Session, assignment: Assignment, answer: Answer, rules: Rules, origin: str = Origin.WEB
) -> None:
    """Append the answer and make it the one that stands, unless its token is already stored.

    An answer that comes after its lease has lapsed is kept all the same: it is someone's work.
    """
    if session.scalar(_SAVED, {"token": answer.token}):
        return
    _check(answer)
    assignment.label = Label(
        token=answer.token,
        pair_id=assignment.pair.id,
        user_id=assignment.user_id,
        choice=answer.choice,
        direction=answer.direction,
        second=answer.second,
        comment=answer.comment.replace("\0", "").strip(),
        hinted=origin in _SHOWN_BY_US and leases.is_hinted(assignment.pair, rules),
        seconds=answer.seconds,
        origin=origin,
    )
    if answer.choice == WITHDRAWN and origin == Origin.WEB:
        leases.hold(session, assignment, rules)  # After an undo, the pair is on their screen again.
    else:
        answered = state_of_answers(session.get_one(User, assignment.user_id))
        state = {SKIP: State.SKIPPED, WITHDRAWN: State.LAPSED}.get(answer.choice, answered)
        leases.move(session, assignment, state)
    settle(session, assignment.pair, rules)


def state_of_answers(user: User) -> State:
    return State.EXCLUDED if user.excluded else State.BY_MODEL if user.is_model else State.ANSWERED


def settle(session: Session, pair: Pair, rules: Rules) -> None:
    """Bring the pair's count of answers and its outcome up to date."""
    choices = session.scalars(_CHOICES, {"pair": pair.id}).all()
    pair.answers = len(choices)
    pair.outcome = outcome(choices, session.scalar(_RULING, {"pair": pair.id}))
    if not pair.enough and pair.answers >= rules.settings.overlap:
        pair.enough = rules.settings.overlap


def note_finished(session: Session, rules: Rules) -> None:
    """Let every pair that meets today's overlap stay finished if that is raised."""
    overlap = rules.settings.overlap
    unnoted = (Pair.answers >= overlap) & ~Pair.enough.between(1, Pair.answers)
    session.execute(update(Pair).where(unnoted).values(enough=overlap))


def outcome(choices: Sequence[str], ruling: str | None) -> str | None:
    """What a pair stands as: its ruling, or else the choice that everyone agrees on."""
    return ruling or (choices[0] if len(set(choices)) == 1 else None)


def standing(
    *columns: Any, streams: Sequence[str] = REAL, by: Sequence[State] = PEOPLE
) -> "Select[*tuple[Any, ...]]":
    """Each annotator's latest answer to each pair. Skips are not answers."""
    return (
        select(*columns)
        .select_from(Assignment)
        .join(Label)
        .join(Pair, Pair.id == Assignment.pair_id)
        .join(User, User.id == Assignment.user_id)
        .where(Assignment.state.in_(by), Pair.in_use(streams))
    )


def history(session: Session, user: User, page: int, size: int) -> list[Assignment]:
    """One person's own answers and skips, newest first."""
    own = select(Assignment).where(Assignment.user_id == user.id, Assignment.label_id.is_not(None))
    newest = own.order_by(Assignment.label_id.desc()).options(joinedload(Assignment.label))
    return list(session.scalars(newest.offset(page * size).limit(size)))


def _check(answer: Answer) -> None:
    # Any level-2 sense will do: an answer can arrive after the label set has been changed.
    is_sense = answer.choice in senses.LEVEL2
    if not is_sense and answer.choice not in (*REJECTIONS, SKIP, WITHDRAWN):
        raise UserError(f"{answer.choice!r} is not a possible answer.")
    if answer.second and not (is_sense and answer.second in senses.LEVEL2.keys() - {answer.choice}):
        raise UserError(f"{answer.second!r} cannot be a second sense beside {answer.choice!r}.")
    if answer.direction and not (
        is_sense and answer.direction in senses.LEVEL2[answer.choice].directions
    ):
        raise UserError(f"{answer.direction!r} is not a direction of {answer.choice!r}.")
