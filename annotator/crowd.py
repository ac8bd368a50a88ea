"""Paid workers from a platform such as Prolific, who choose a connective instead of a sense.

The task follows DiscoGeM (Scholman et al., 2022), in the one step of its second release.
"""

import re
import secrets
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from augment.annotator.queue import leases, progress
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.tables import (
    REAL,
    Assignment,
    Crowd,
    Role,
    State,
    Stream,
    User,
    Worker,
)
from augment.discourse import senses
from augment.discourse.errors import UserError

CONNECTIVES = {
    "at the same time": "Temporal.Synchronous",
    "after that": "Temporal.Asynchronous.Precedence",
    "before that": "Temporal.Asynchronous.Succession",
    "because": "Contingency.Cause.Reason",
    "as a result": "Contingency.Cause.Result",
    "which is clear because": "Contingency.Cause+Belief.Reason+Belief",
    "which shows that": "Contingency.Cause+Belief.Result+Belief",
    "in that case": "Contingency.Condition.Arg1-as-cond",
    "if": "Contingency.Condition.Arg2-as-cond",
    "for that purpose": "Contingency.Purpose.Arg1-as-goal",
    "in order (to)": "Contingency.Purpose.Arg2-as-goal",
    "even though": "Comparison.Concession.Arg1-as-denier",
    "despite this": "Comparison.Concession.Arg2-as-denier",
    "by contrast": "Comparison.Contrast",
    "similarly": "Comparison.Similarity",
    "in addition": "Expansion.Conjunction",
    "or": "Expansion.Disjunction",
    "in other words": "Expansion.Equivalence",
    "more generally": "Expansion.Instantiation.Arg1-as-instance",
    "for example": "Expansion.Instantiation.Arg2-as-instance",
    "in short": "Expansion.Level-of-detail.Arg1-as-detail",
    "in more detail": "Expansion.Level-of-detail.Arg2-as-detail",
    "in this way": "Expansion.Manner.Arg1-as-manner",
    "by (doing)": "Expansion.Manner.Arg2-as-manner",
    "rather than": "Expansion.Substitution.Arg1-as-subst",
    "instead": "Expansion.Substitution.Arg2-as-subst",
}
"""Words that say one sense only when they stand before Arg2."""
EARLY = 9
"""A third of a worker's first pairs, up to this many, are gold."""
Code = Annotated[str, Meta(pattern=r"^[\w-]{0,60}$")]


class Plan(msgspec.Struct, frozen=True):
    """What an admin chooses. `tables.Crowd` explains the fields."""

    name: Annotated[str, Meta(pattern=r"^[^\x00]{1,120}$")]
    consent: Annotated[str, Meta(pattern=r"^[^\x00]{1,20000}$")]
    votes: Annotated[int, Meta(ge=1, le=100)] = 10
    cap: Annotated[int, Meta(ge=1, le=10_000)] = 40
    places: Annotated[int, Meta(ge=1, le=100_000)] = 100
    pass_mark: Annotated[int, Meta(ge=0, le=100)] = 35
    completion_code: Code = ""
    screened_code: Code = ""


class Standing(NamedTuple):
    worker: Worker
    labels: int
    """Since they qualified."""


def connectives(label_set: senses.LabelSet) -> dict[str, str]:
    return {word: s for word, s in CONNECTIVES.items() if senses.at_level(s, 2) in label_set.level2}


def create(session: Session, plan: Plan, admin: User) -> Crowd:
    """A code that is left empty is drawn at random."""
    if session.scalar(select(Crowd).filter_by(name=plan.name)):
        raise UserError(f"There is already a crowd named {plan.name!r}. Pick another name.")
    if plan.pass_mark and not progress.practice(session, admin).pairs:
        raise UserError(
            "A qualifying round needs practice pairs. Add some with “augment gold”, or set the "
            "pass mark to 0."
        )
    fields = msgspec.structs.asdict(plan)
    for code in ("completion_code", "screened_code"):
        fields[code] = fields[code] or secrets.token_hex(4).upper()
    session.add(crowd := Crowd(secret=secrets.token_urlsafe(12), **fields))
    return crowd


def listed(session: Session) -> list[Crowd]:
    return list(session.scalars(select(Crowd).order_by(Crowd.id.desc())))


def linked(session: Session, secret: str) -> Crowd | None:
    return session.scalar(select(Crowd).filter_by(secret=secret))


def join(session: Session, crowd: Crowd, platform_id: str) -> User:
    """Someone who comes back goes on where they were, and never votes twice on a pair."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", platform_id):
        raise UserError(
            f"{platform_id!r} is not a worker id. Copy yours from the platform that sent you."
        )
    name = f"crowd/{platform_id.lower()}"  # Nobody in the team can have a slash in their name.
    if not (user := people.named(session, name)):
        session.add(user := User(name=name, role=Role.WORKER))
        session.flush()
    latest = worker(session, user)
    if not user.active or (latest and latest.crowd_id > crowd.id):
        raise UserError("This task is no longer open to you.")
    if not latest or latest.crowd_id != crowd.id:
        joined = select(func.count()).select_from(Worker).filter_by(crowd_id=crowd.id)
        if not crowd.open or session.scalars(joined).one() >= crowd.places:
            raise UserError("This task takes no more workers. Please return it.")
        session.add(Worker(user_id=user.id, crowd_id=crowd.id, platform_id=platform_id))
    return user


def worker(session: Session, user: User) -> Worker | None:
    """Their part in the newest crowd that they have joined."""
    theirs = select(Worker).filter_by(user_id=user.id).order_by(Worker.crowd_id.desc())
    return session.scalar(theirs.limit(1)) if user.role == Role.WORKER else None


def grade(session: Session, user: User, part: Worker) -> None:
    """Decide the qualifying round, once and for all, if it is over."""
    if part.passed is None:
        pairs, done, right = progress.practice(session, user)
        if done >= pairs or not part.crowd.pass_mark:
            part.passed, part.start = 100 * right >= part.crowd.pass_mark * pairs, user.served


def terms(session: Session, user: User, part: Worker, rules: Rules) -> leases.Terms:
    if part.passed is None:
        return leases.Terms(rules.settings.pairs_ahead, [Stream.PRACTICE])
    left = part.crowd.cap - labels_of(session, part) if part.passed and part.crowd.open else 0
    early = range(part.start + 1 + user.id % 3, part.start + 1 + EARLY, 3)
    ahead = max(0, min(left, rules.settings.pairs_ahead))
    return leases.Terms(ahead, (Stream.GOLD, *REAL) if ahead else (), early, part.crowd.votes)


def labels_of(session: Session, part: Worker) -> int:
    return session.scalars(_labels(part.user_id, part.start)).one() if part.passed else 0


def code(part: Worker) -> str:
    """For a worker who has no pairs left."""
    return part.crowd.completion_code if part.passed else part.crowd.screened_code


def roll(session: Session, crowd: Crowd) -> list[Standing]:
    labelled = _labels(Worker.user_id, Worker.start).scalar_subquery()
    everyone = select(Worker, labelled).filter_by(crowd_id=crowd.id).order_by(Worker.at)
    return [Standing(w, min(n, crowd.cap) if w.passed else 0) for w, n in session.execute(everyone)]


def _labels(user: object, start: object) -> Select[int]:
    is_answered = Assignment.state.in_((State.ANSWERED, State.EXCLUDED))
    return select(func.count()).where(
        Assignment.user_id == user, Assignment.serial > start, is_answered
    )
