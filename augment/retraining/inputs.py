"""What a round was run on, so that it can be run again after the labels have moved on.

A run's folder holds no text and no names. So the team's pairs are kept as ids and labels, with a
checksum by which their text is found again.
"""

from typing import Any, Literal, Self

import msgspec

from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation, Split, digest
from augment.discourse.senses import Distribution
from augment.model.encoding import pretrained
from augment.retraining.results import RETRAINED
from augment.retraining.trial import Trial

FILE = "inputs.json"
FIELDS = ("id", "document", "type", "split", "senses", "connective", "stripped", "arg2_first")
CHOICE = ("drawn", "suggested_by", "weight")
"""What scoring reads of a pair's provenance, beside where its votes came from."""


class Pair(msgspec.Struct, omit_defaults=True):
    """All that training and scoring read of a relation, but its text."""

    id: str
    checksum: str
    document: str
    type: str
    split: Split
    senses: Distribution
    connective: str = ""
    stripped: bool = False
    arg2_first: bool = False
    provenance: dict[str, Any] = {}

    @classmethod
    def of(cls, relation: Relation) -> Self:
        provenance: dict[str, Any] = {
            key: value for key, value in relation.provenance.items() if key in CHOICE
        }
        if relation.origins:
            provenance["votes"] = [{"origin": origin} for origin in sorted(relation.origins)]
        fields = {name: getattr(relation, name) for name in FIELDS}
        return cls(**fields, checksum=checksum(relation), provenance=provenance)

    def with_text(self, other: Relation) -> Relation:
        fields = {name: getattr(self, name) for name in (*FIELDS, "provenance")}
        return Relation(**fields, arg1=other.arg1, arg2=other.arg2, before=other.before)


class OwnGold(msgspec.Struct):
    title: str
    is_test: bool
    pairs: list[Pair]


class Inputs(msgspec.Struct, kw_only=True):
    settings: dict[str, Any]
    encoder: dict[str, str]
    """Its weights, and where and how it ran."""
    seeds: int
    by: Literal["document", "section"] | None
    test: bool
    cai: bool
    corpora: dict[str, str]
    """A fingerprint of each part that came from the imported corpora."""
    added: list[Pair]
    gold: dict[str, OwnGold | None]
    """What it was scored on, in order. None for a corpus's part."""

    @classmethod
    def of(
        cls, trial: Trial, by: Literal["document", "section"] | None, *, test: bool, cai: bool
    ) -> Self:
        settings, sets = trial.models[RETRAINED][0].settings, [exam.gold for exam in trial.exams]
        parts = {"training relations": trial.base.train, "dev relations": trial.base.dev}
        parts |= {"test relations": trial.base.test} if cai else {}
        parts |= {one.title: list(one.relations) for one in sets if not one.is_own}
        return cls(
            settings=msgspec.json.decode(msgspec.json.encode(settings)),
            encoder=pretrained.circumstances(settings),
            seeds=trial.seeds,
            by=by,
            test=test,
            cai=cai,
            corpora={name: f"{len(rs):,} ({jsonl.fingerprint(rs)})" for name, rs in parts.items()},
            added=list(map(Pair.of, trial.added)),
            gold={
                one.name: OwnGold(one.title, one.is_test, list(map(Pair.of, one.relations)))
                if one.is_own
                else None
                for one in sets
            },
        )


def checksum(relation: Relation) -> str:
    return digest(relation.arg1, relation.arg2, relation.before)
