"""The practice round that ships with the package. It is also a crowd's qualifying round."""

import tomllib
from collections.abc import Collection
from importlib.resources import files
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, select, update
from sqlalchemy.orm import Session

from augment.annotator.queue import intake
from augment.annotator.settings import Rules
from augment.annotator.store.tables import Assignment, Label, Pair, State, Stream, User
from augment.discourse.relation import Relation, digest


class Exercise(msgspec.Struct, frozen=True):
    arg1: str
    arg2: str
    answer: str
    why: str
    hint: str = ""


class Score(NamedTuple):
    pairs: list[str]
    """The keys of the round's pairs, in the order in which they are served."""
    done: int
    right: int

    @property
    def is_complete(self) -> bool:
        return self.done >= len(self.pairs)

    def reaches(self, percentage: int) -> bool:
        return 100 * self.right >= percentage * len(self.pairs)


_FILE = tomllib.loads(files(__package__).joinpath("practice.toml").read_text("utf-8"))
EXERCISES = {
    digest(exercise.arg1, exercise.arg2): exercise
    for exercise in msgspec.convert(_FILE["pairs"], list[Exercise])
}
"""By the key of each one's pair, which tells a worker nothing."""


def install(session: Session, rules: Rules, most: int | None = None) -> int:
    """Queue the exercises for the label set, and return how many are new.

    They replace any practice pairs that were drawn from a corpus, whose answers are kept.
    """
    entries = [
        intake.Entry(_relation(key, exercise), exercise.answer)
        for key, exercise in EXERCISES.items()
        if exercise.answer in rules.choices()
    ][:most]
    if entries:
        from_a_corpus = (Pair.stream == Stream.PRACTICE) & Pair.key.not_in(list(EXERCISES))
        session.execute(update(Pair).where(from_a_corpus).values(public=True))
    return intake.add_known(session, entries, Stream.PRACTICE)


def is_installed(session: Session) -> bool:
    return session.scalar(select(Pair.id).where(Pair.key.in_(list(EXERCISES))).limit(1)) is not None


def keys(session: Session, choices: Collection[str]) -> list[str]:
    """List the round's pairs for someone who has these answers to choose from."""
    return list(session.scalars(select(Pair.key).where(_in_round(choices)).order_by(Pair.position)))


def score(session: Session, user: User, rules: Rules) -> Score:
    choices = rules.choices(user.role)
    answered = (
        select(Label.choice == Pair.sense)
        .select_from(Assignment)
        .join(Label)
        .join(Pair, Pair.id == Assignment.pair_id)
        .where(_in_round(choices), Assignment.user_id == user.id)
        .where(Assignment.state.not_in((State.LEASED, State.LAPSED)))
    )
    results = session.scalars(answered).all()
    return Score(keys(session, choices), len(results), sum(results))


def _in_round(choices: Collection[str]) -> ColumnElement[bool]:
    return Pair.in_use([Stream.PRACTICE]) & ~Pair.public & Pair.sense.in_(choices)


def _relation(key: str, exercise: Exercise) -> Relation:
    arguments = Relation(id=key, arg1=exercise.arg1, arg2=exercise.arg2)
    return msgspec.structs.replace(
        arguments, connective=exercise.hint, stripped=bool(exercise.hint)
    )
