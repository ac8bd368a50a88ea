"""From people's labels to one label a pair, by a policy."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, labels
from augment.annotator.settings import Rules
from augment.annotator.store.tables import REJECTIONS, Label, Pair, User
from augment.discourse import senses
from augment.discourse.provenance import Provenance, Vote
from augment.discourse.relation import Relation

Policy = Literal["adjudicated", "unanimous", "majority", "soft"]
DISPUTED, REJECTED, UNFINISHED = "disputed", "rejected", "needs more labels"


class Curated(NamedTuple):
    relations: list[Relation]
    left_out: Counter[str]


def curate(session: Session, rules: Rules, policy: Policy) -> Curated:
    votes: dict[Pair, dict[str, Label]] = defaultdict(dict)
    everything = labels.standing(Pair, User.name, Label).order_by(Pair.key, User.name)
    for pair, name, label in session.execute(everything):
        votes[pair][name] = label
    rulings = adjudication.rulings(session) if policy == "adjudicated" else {}
    result = Curated([], Counter())
    for pair, by_name in votes.items():
        ruling, adjudicator = rulings.get(pair.id, (None, None))
        if len(by_name) < rules.settings.overlap:
            result.left_out[UNFINISHED] += 1
        elif isinstance(verdict := decide(list(by_name.values()), policy, ruling), str):
            result.left_out[verdict] += 1
        else:
            relation = pair.relation
            provenance: Provenance = {
                "method": "adjudicated" if ruling else policy.replace("adjudicated", "unanimous"),
                "adjudicator": adjudicator,
                "connective_senses": relation.senses,
                "votes": [_vote(name, label) for name, label in by_name.items()],
            }
            if relation.suggested:  # The hint was a guess, and must not pass for the author's word.
                provenance = {**provenance, **relation.provenance, "hint": relation.connective}
                relation = replace(relation, connective="")
            result.relations.append(replace(relation, senses=verdict, provenance=provenance))
    return result


def decide(
    votes: Sequence[Label], policy: Policy, ruling: str | None = None
) -> senses.Distribution | str:
    """The pair's senses, or the reason that it has none."""
    if policy == "soft":
        return _soft(votes)
    choice, support = Counter(vote.choice for vote in votes).most_common(1)[0]
    needed = len(votes) // 2 + 1 if policy == "majority" else len(votes)
    if not ruling and support < needed:
        return DISPUTED
    choice = ruling or choice
    if choice in REJECTIONS:
        return REJECTED
    # A direction needs no objection from the winning side; a second sense needs all of it.
    winners = [vote for vote in votes if vote.choice == choice]
    directions = {vote.direction for vote in winners} - {None}
    seconds = {vote.second for vote in winners}
    first = f"{choice}.{directions.pop()}" if len(directions) == 1 else choice
    second = seconds.pop() if len(seconds) == 1 and not ruling else None
    return senses.evenly(filter(None, [first, second]))


def origins(relation: Relation) -> list[str]:
    """Where each vote behind a relation's label came from. Empty if nobody reviewed it."""
    return [vote["origin"] for vote in relation.provenance.get("votes", [])]


def _soft(votes: Sequence[Label]) -> senses.Distribution | str:
    accepting = [vote for vote in votes if vote.choice not in REJECTIONS]
    if 2 * len(accepting) <= len(votes):
        return DISPUTED if accepting else REJECTED
    weights: senses.Distribution = defaultdict(float)
    for vote in accepting:
        first = f"{vote.choice}.{vote.direction}" if vote.direction else vote.choice
        for sense, share in senses.evenly(filter(None, [first, vote.second])).items():
            weights[sense] += share
    return senses.normalised(weights)


def _vote(name: str, label: Label) -> Vote:
    return Vote(
        annotator=name,
        choice=label.choice,
        direction=label.direction,
        second=label.second,
        hinted=label.hinted,
        origin=label.origin,
    )
