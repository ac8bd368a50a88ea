"""From labels to one label a pair, by a policy."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple, cast

import msgspec
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, boundaries, labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    MODELS,
    PEOPLE,
    REJECTIONS,
    TRAINING,
    Assignment,
    Bounds,
    Label,
    Pair,
    Stream,
    User,
)
from augment.discourse import senses
from augment.discourse.provenance import Provenance, Vote
from augment.discourse.relation import Relation

Policy = Literal["adjudicated", "unanimous", "majority", "soft", "weighted", "scoring"]
"""`scoring` is for gold labels: the ruling, or else soft. Dropping disputes would flatter."""
DISPUTED, REJECTED, UNFINISHED = "disputed", "rejected", "needs more labels"
_RULED = ("adjudicated", "weighted", "scoring")
_VOTE = {
    "annotator": User.name,
    "choice": Label.choice,
    "direction": Label.direction,
    "second": Label.second,
    "hinted": Label.hinted,
    "origin": Label.origin,
    "guidelines": Label.guidelines,
}
_MEANING = itemgetter("choice", "direction", "second")
_RELATION = msgspec.json.Decoder(Relation)


class Curated(NamedTuple):
    relations: list[Relation]
    left_out: Counter[str]


class _Pair(NamedTuple):
    id: int
    stream: str
    answers: int
    crowd_size: int
    finished: bool
    content: str


def curate(
    session: Session, rules: Rules, policy: Policy, streams: Sequence[Stream] = TRAINING
) -> Curated:
    """Models' votes are used only for pairs that no person has answered."""
    rulings = adjudication.rulings(session) if policy in _RULED else {}
    likeliest = _likeliest(session) if policy == "weighted" else {}
    result = Curated([], Counter())
    decided: dict[object, senses.Distribution | str] = {}  # Most pairs have the votes of others.
    for pair, votes, corrections in _voted(session, streams, rules):
        if pair.answers and not pair.finished:
            result.left_out[UNFINISHED] += 1
            continue
        ruling, adjudicator = rulings.get(pair.id, (None, None)) if pair.answers else (None, None)
        method = "adjudicated" if ruling else _unruled(policy, pair.crowd_size > 0)
        given = (method, ruling.choice if ruling else None, likeliest.get(pair.id))
        if (kind := (given, *map(_MEANING, votes))) not in decided:
            decided[kind] = decide(votes, *given)
        label = decided[kind]
        bounds, is_agreed = (ruling.bounds, True) if ruling else _bounds(votes, corrections, method)
        if isinstance(label, str) or not (is_agreed or policy == "scoring"):
            result.left_out[label if isinstance(label, str) else DISPUTED] += 1
            continue
        relation = _RELATION.decode(pair.content)
        if bounds:
            relation = boundaries.corrected(session.get_one(Pair, pair.id), bounds)
        provenance: Provenance = {"method": method, "adjudicator": adjudicator, "votes": votes}
        result.relations.append(_labelled(relation, pair.stream, label, provenance))
    result.relations.sort(key=attrgetter("id"))
    return result


def decide(
    votes: Sequence[Vote], policy: Policy, ruling: str | None = None, winner: str | None = None
) -> senses.Distribution | str:
    """The pair's senses, or the reason that it has none. `winner` is the weighted votes' choice."""
    if policy == "soft" or (policy == "scoring" and not ruling):
        return _soft(votes)
    choices = [vote["choice"] for vote in votes]
    if policy == "majority":
        choices = [choice for choice in choices if 2 * choices.count(choice) > len(votes)]
    given = [(choice, None) for choice in choices]  # Their boundaries are settled apart.
    if not (choice := labels.outcome(given, ruling or winner, by_crowd=False)):
        return DISPUTED
    if choice in REJECTIONS:
        return REJECTED
    # A direction needs no objection from the winning side; a second sense needs all of it.
    winners = [vote for vote in votes if vote["choice"] == choice]
    directions = {vote["direction"] for vote in winners} - {None}
    seconds = {vote["second"] for vote in winners}
    first = f"{choice}.{directions.pop()}" if len(directions) == 1 else choice
    second = seconds.pop() if len(seconds) == 1 and not ruling else None
    return senses.evenly([first, second] if second else [first])


def _unruled(policy: Policy, by_crowd: bool) -> Policy:
    """A crowd's spread of votes is its label, not a dispute."""
    if policy == "scoring" or (policy == "adjudicated" and by_crowd):
        return "soft"
    return "unanimous" if policy == "adjudicated" else policy


def _likeliest(session: Session) -> Mapping[int, str]:
    from augment.annotator.agreement import reliability, sources

    return reliability.fit(sources.from_database(session)).choices


def _bounds(
    votes: Sequence[Vote], corrections: Sequence[Bounds | None], method: Policy
) -> tuple[Bounds | None, bool]:
    """The boundaries that most of those who gave a sense had, and whether enough of them did."""
    if not any(corrections):
        return None, True
    given = [c for c, v in zip(corrections, votes, strict=True) if v["choice"] not in REJECTIONS]
    bounds, support = Counter(given).most_common(1)[0]
    return bounds, support == len(given) if method == "unanimous" else 2 * support > len(given)


def _voted(
    session: Session, streams: Sequence[Stream], rules: Rules
) -> Iterator[tuple[_Pair, list[Vote], list[Bounds | None]]]:
    """Each pair that has votes. Both queries are read as they go, in the order of their tables."""
    given = (
        select(Assignment.pair_id, Label.bounds, User.is_model, *_VOTE.values())
        .select_from(Assignment)
        .join(Label)
        .join(User, User.id == Assignment.user_id)
        .where(Assignment.state.in_(PEOPLE + MODELS))
        .order_by(Assignment.pair_id)
    )
    finished = Pair.is_finished(rules.settings.overlap)
    facts = select(Pair.id, Pair.stream, Pair.answers, Pair.crowd_size, finished, Pair.content)
    rows, pairs = (
        session.connection().execute(query.execution_options(yield_per=2000))
        for query in (given, facts.where(Pair.in_use(streams, by_index=False)).order_by(Pair.id))
    )
    groups = groupby(rows, itemgetter(0))
    number: float = -1
    alike = cache(_vote)  # Many pairs share each, which spares a fifth of the memory.
    for pair in map(_Pair._make, pairs):
        while number < pair.id:
            number, group = next(groups, (math.inf, iter(())))
        if number == pair.id:
            counted = [row for row in group if not (pair.answers and row[2])]
            counted.sort(key=itemgetter(3))
            yield pair, [alike(*row[3:]) for row in counted], [row[1] for row in counted]


def _vote(*said: Any) -> Vote:
    vote = cast(Vote, dict(zip(_VOTE, said, strict=True)))
    if not vote["guidelines"]:
        del vote["guidelines"]
    return vote


def _labelled(
    relation: Relation, stream: str, label: senses.Distribution, how: Provenance
) -> Relation:
    provenance: Provenance = {
        **relation.provenance,
        "method": how["method"],
        "adjudicator": how["adjudicator"],
        "connective_senses": relation.senses,
        "votes": how["votes"],
    }
    if relation.suggested and relation.connective:  # A guess must not pass for the author's word.
        provenance["hint"], relation = relation.connective, replace(relation, connective="")
    if relation.natural and stream == Stream.RANKED:
        provenance.setdefault("drawn", "ranked")
    split = relation.split if stream == Stream.RESERVED else "train"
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
