"""From labels to one label a pair, by a policy."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from sys import intern
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import Row, and_, select
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, boundaries, labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import (
    MODELS,
    PEOPLE,
    REJECTIONS,
    TRAINING,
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
_RELATION = msgspec.json.Decoder(Relation)


class Curated(NamedTuple):
    relations: list[Relation]
    left_out: Counter[str]


def curate(
    session: Session, rules: Rules, policy: Policy, streams: Sequence[Stream] = TRAINING
) -> Curated:
    """Models' votes are used only for pairs that no person has answered."""
    rulings = adjudication.rulings(session) if policy in _RULED else {}
    likeliest = _likeliest(session) if policy == "weighted" else {}
    result = Curated([], Counter())
    for pair, votes, corrections in _voted(session, streams, rules):
        if pair.answers and not pair.finished:
            result.left_out[UNFINISHED] += 1
            continue
        ruling, adjudicator = rulings.get(pair.id, (None, None)) if pair.answers else (None, None)
        method = "adjudicated" if ruling else _unruled(policy, pair)
        if ruling:
            label, bounds = decide(votes, method, ruling.choice), ruling.bounds
        else:
            label = decide(votes, method, winner=likeliest.get(pair.id))
            bounds, is_agreed = _bounds(votes, corrections, method)
            label = label if is_agreed or policy == "scoring" or label == REJECTED else DISPUTED
        if isinstance(label, str):
            result.left_out[label] += 1
            continue
        relation = _RELATION.decode(pair.content)
        if bounds:
            relation = boundaries.corrected(session.get_one(Pair, pair.id), bounds)
        provenance = Provenance(method=method, adjudicator=adjudicator, votes=votes)
        result.relations.append(_labelled(relation, pair.stream, label, provenance))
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
    agreed = choices[0] if len(set(choices)) == 1 else None
    if not (choice := ruling or winner or agreed):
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


def _unruled(policy: Policy, pair: Row[Any]) -> Policy:
    """A crowd's spread of votes is its label, not a dispute."""
    if policy == "scoring" or (policy == "adjudicated" and pair.crowd_size):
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
) -> Iterator[tuple[Row[Any], list[Vote], list[Bounds | None]]]:
    """Each pair that has votes, by key. Both queries are read as they go, to spare memory."""
    said = (Label.choice, Label.direction, Label.second, Label.hinted, Label.origin)
    columns = (Pair.key, User.name, *said, Label.guidelines, Label.bounds)
    given = labels.standing(*columns, streams=streams, by=PEOPLE + MODELS)
    counted = given.where((Pair.answers == 0) | ~User.is_model).order_by(Pair.key, User.name)
    finished = and_(Pair.is_finished(rules.settings.overlap)).label("finished")
    facts = select(Pair.id, Pair.key, Pair.stream, Pair.answers, Pair.crowd_size, Pair.content)
    in_use = facts.add_columns(finished).where(Pair.in_use(streams)).order_by(Pair.key)
    rows, pairs = (
        iter(session.connection().execute(query.execution_options(yield_per=5000)))
        for query in (counted, in_use)
    )
    for key, group in groupby(rows, itemgetter(0)):
        votes, corrections = [], []
        for _, name, choice, direction, second, hinted, origin, guidelines, bounds in group:
            vote: Vote = {
                "annotator": intern(name),
                "choice": intern(choice),
                "direction": direction,
                "second": second,
                "hinted": hinted,
                "origin": intern(origin),
            }
            if guidelines:
                vote["guidelines"] = guidelines
            votes.append(vote)
            corrections.append(bounds)
        yield next(pair for pair in pairs if pair.key == key), votes, corrections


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
