"""A crowd's task as an admin sets it up, and the connectives that its workers choose from."""

import secrets
from typing import Annotated

import msgspec
from msgspec import Meta
from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.queue import practice
from augment.annotator.settings import Rules
from augment.annotator.store.tables import Crowd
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
    "this illustrates that": "Expansion.Instantiation.Arg1-as-instance",
    "for example": "Expansion.Instantiation.Arg2-as-instance",
    "in short": "Expansion.Level-of-detail.Arg1-as-detail",
    "in more detail": "Expansion.Level-of-detail.Arg2-as-detail",
    "in this way": "Expansion.Manner.Arg1-as-manner",
    "by (doing)": "Expansion.Manner.Arg2-as-manner",
    "rather than": "Expansion.Substitution.Arg1-as-subst",
    "instead": "Expansion.Substitution.Arg2-as-subst",
}
"""Words that say one sense only when they stand before Arg2."""
Code = Annotated[str, Meta(pattern=r"^[\w-]{0,60}$")]
Places = Annotated[int, Meta(ge=1, le=100_000)]
Percentage = Annotated[int, Meta(ge=0, le=100)]


class Plan(msgspec.Struct, frozen=True):
    """What an admin chooses. `tables.Crowd` explains the fields."""

    name: Annotated[str, Meta(pattern=r"^[^\x00]{1,120}$")]
    consent: Annotated[str, Meta(pattern=r"^[^\x00]{1,20000}$")]
    votes: Annotated[int, Meta(ge=1, le=100)] = 10
    cap: Annotated[int, Meta(ge=1, le=10_000)] = 40
    places: Places = 100
    pass_mark: Percentage = 35
    completion_code: Code = ""
    screened_code: Code = ""


class Limits(msgspec.Struct, frozen=True):
    """What an admin may change once workers have joined."""

    places: Places
    pass_mark: Percentage


def connectives(label_set: senses.LabelSet) -> dict[str, str]:
    return {word: s for word, s in CONNECTIVES.items() if senses.at_level(s, 2) in label_set.level2}


def create(session: Session, plan: Plan, rules: Rules) -> Crowd:
    """Add a crowd. A code that is left empty is drawn at random."""
    if session.scalar(select(Crowd).filter_by(name=plan.name)):
        raise UserError(f"There is already a crowd named {plan.name!r}. Pick another name.")
    if plan.completion_code and plan.completion_code == plan.screened_code:
        raise UserError("The two codes must differ, or those who fail are paid in full.")
    fields = msgspec.structs.asdict(plan)
    for code in ("completion_code", "screened_code"):
        fields[code] = fields[code] or secrets.token_hex(4).upper()
    session.add(crowd := Crowd(secret=secrets.token_urlsafe(12), **fields))
    _prepare_qualifying(session, crowd, rules)
    return crowd


def change(session: Session, crowd: Crowd, limits: Limits, rules: Rules) -> None:
    """Set new limits. Those who have finished the qualifying round keep their result."""
    crowd.places, crowd.pass_mark = limits.places, limits.pass_mark
    _prepare_qualifying(session, crowd, rules)


def listed(session: Session) -> list[Crowd]:
    return list(session.scalars(select(Crowd).order_by(Crowd.id.desc())))


def linked(session: Session, secret: str) -> Crowd | None:
    return session.scalar(select(Crowd).filter_by(secret=secret))


def _prepare_qualifying(session: Session, crowd: Crowd, rules: Rules) -> None:
    if crowd.pass_mark and not practice.is_installed(session):
        practice.install(session, rules)
