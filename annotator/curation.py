"""From labels to one label a pair, by a policy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, cast

from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    MODELS,
    PEOPLE,
    REJECTIONS,
    TRAINING,
    Label,
    Pair,
    Stream,
    User,
)
from augment.discourse import senses
from augment.discourse.provenance import Provenance, Vote
from augment.discourse.relation import Relation

Policy = Literal["adjudicated", "unanimous", "majority", "soft", "scoring"]
"""`scoring` is for gold labels: the ruling, or else soft. Dropping disputes would flatter."""
DISPUTED, REJECTED, UNFINISHED = "disputed", "rejected", "needs more labels"

_VOTE = {
    "annotator": User.name,
    "choice": Label.choice,
    "direction": Label.direction,
    "second": Label.second,
    "hinted": Label.hinted,
    "origin": Label.origin,
}


class Curated(NamedTuple):
    relations: list[Relation]
    left_out: Counter[str]


def curate(
    session: Session, rules: Rules, policy: Policy, streams: Sequence[Stream] = TRAINING
) -> Curated:
    """Models' votes are used only for pairs that no person has answered."""
    rulings = adjudication.rulings(session) if policy in ("adjudicated", "scoring") else {}
    unruled = {"adjudicated": "unanimous", "scoring": "soft"}.get(policy, policy)
    result = Curated([], Counter())
    for pair, votes in _voted(session, streams):
        ruling, adjudicator = rulings.get(pair.id, (None, None)) if pair.answers else (None, None)
        if pair.answers and not pair.is_finished(rules.settings.overlap):
            result.left_out[UNFINISHED] += 1
        elif isinstance(label := decide(votes, policy, ruling), str):
            result.left_out[label] += 1
        else:
            method = "adjudicated" if ruling else unruled
            result.relations.append(_labelled(pair, label, votes, method, adjudicator))
    return result


def decide(
    votes: Sequence[Vote], policy: Policy, ruling: str | None = None
) -> senses.Distribution | str:
    """The pair's senses, or the reason that it has none."""
    if policy == "soft" or (policy == "scoring" and not ruling):
        return _soft(votes)
    choices = [vote["choice"] for vote in votes]
    if policy == "majority":
        choices = [choice for choice in choices if 2 * choices.count(choice) > len(votes)]
    if not (choice := labels.outcome(choices, ruling)):
        return DISPUTED
    if choice in REJECTIONS:
        return REJECTED
    # A direction needs no objection from the winning side; a second sense needs all of it.
    winners = [vote for vote in votes if vote["choice"] == choice]
    directions = {vote["direction"] for vote in winners} - {None}
    seconds = {vote["second"] for vote in winners}
    first = f"{choice}.{directions.pop()}" if len(directions) == 1 else choice
    second = seconds.pop() if len(seconds) == 1 and not ruling else None
    return senses.evenly(filter(None, [first, second]))


def _voted(session: Session, streams: Sequence[Stream]) -> Iterator[tuple[Pair, list[Vote]]]:
    """Each pair that has votes, by key. Both queries are read as they go, to spare memory."""
    given = labels.standing(Pair.key, *_VOTE.values(), streams=streams, by=PEOPLE + MODELS)
    counted = given.where((Pair.answers == 0) | ~User.is_model).order_by(Pair.key, User.name)
    rows = session.execute(counted.execution_options(yield_per=5000))
    in_use = select(Pair).where(Pair.in_use(streams)).order_by(Pair.key)
    pairs = iter(session.scalars(in_use.execution_options(yield_per=1000)))
    for key, group in groupby(rows, lambda row: row[0]):
        votes = [cast(Vote, dict(zip(_VOTE, row[1:], strict=True))) for row in group]
        yield next(pair for pair in pairs if pair.key == key), votes


def _labelled(
    pair: Pair, label: senses.Distribution, votes: list[Vote], method: str, adjudicator: str | None
) -> Relation:
    relation = pair.relation
    provenance: Provenance = {
        **relation.provenance,
        "method": method,
        "adjudicator": adjudicator,
        "connective_senses": relation.senses,
        "votes": votes,
    }
    if relation.suggested and relation.connective:  # A guess must not pass for the author's word.
        provenance["hint"], relation = relation.connective, replace(relation, connective="")
    if relation.natural and pair.stream == Stream.RANKED:
        provenance.setdefault("drawn", "ranked")
    split = relation.split if pair.stream == Stream.RESERVED else "train"
    return replace(relation, senses=label, provenance=provenance, split=split)


def _soft(votes: Sequence[Vote]) -> senses.Distribution | str:
    accepting = [vote for vote in votes if vote["choice"] not in REJECTIONS]
    if 2 * len(accepting) <= len(votes):
        return DISPUTED if accepting else REJECTED
    weights: senses.Distribution = defaultdict(float)
    for vote in accepting:
        first = ".".join(filter(None, [vote["choice"], vote["direction"]]))
        for sense, share in senses.evenly(filter(None, [first, vote["second"]])).items():
            weights[sense] += share
    return senses.normalised(weights)
