"""How well a model agrees with the people and with the gold pairs."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import pandas as pd
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from augment.annotator.agreement.alpha import Votes, alpha, raw_agreement
from augment.annotator.agreement.estimate import Estimate
from augment.annotator.answers import labels
from augment.annotator.store.tables import (
    MODELS,
    TRAINING,
    Assignment,
    Label,
    Pair,
    State,
    Stream,
    User,
)
from augment.discourse.relation import draw


class Agreement(msgspec.Struct, frozen=True):
    raw: Estimate
    alpha: Estimate


class ModelAgreement(msgspec.Struct, frozen=True):
    gold: Agreement
    people: Agreement
    """With one person a pair, drawn by lot. Taking only agreed pairs would take the easy ones."""
    among_people: Agreement
    """Between the people, on those of the same pairs that two or more have labelled."""
    unanswered: int
    """Gold and people's pairs that are in no figure, because the model gave them no label."""


def of_model(session: Session, name: str) -> ModelAgreement:
    columns = (Pair.key, Pair.stream, Pair.sense, Label.choice)
    its = labels.standing(*columns, streams=(*TRAINING, Stream.GOLD), by=MODELS)
    by_pair = defaultdict(list)
    votes = labels.standing(Pair.key, User.name, Label.choice, streams=TRAINING)
    for key, person, choice in session.execute(votes):
        by_pair[key].append((draw(key, person), choice))
    gold, with_people, among_people = [], [], []
    for key, stream, sense, choice in session.execute(its.where(User.name == name)):
        if stream == Stream.GOLD:
            gold.append([choice, sense])
        elif key in by_pair:
            with_people.append([choice, min(by_pair[key])[1]])
            among_people.append([theirs for _, theirs in by_pair[key]])
    is_check = Pair.in_use([Stream.GOLD]) | (Pair.in_use(TRAINING) & (Pair.answers > 0))
    left = select(func.count()).select_from(Assignment).join(Pair).join(User)
    left = left.where(User.name == name, Assignment.state == State.SKIPPED, is_check)
    return ModelAgreement(
        _agreement(gold, "it has labelled no gold pair"),
        _agreement(with_people, "it has labelled no pair that a person has"),
        _agreement(among_people, "none of its pairs has been labelled by two people"),
        session.scalars(left).one(),
    )


def _agreement(items: Sequence[Sequence[str]], if_none: str) -> Agreement:
    rows = [(item, label) for item, given in enumerate(items) if len(given) > 1 for label in given]
    if not rows:
        return Agreement(*2 * [Estimate(n=0, reason=if_none)])
    votes = Votes.of(pd.DataFrame(rows, columns=["item", "label"]))
    return Agreement(raw_agreement(votes), alpha(votes))
