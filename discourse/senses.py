"""The PDTB-3 sense hierarchy and the label sets drawn from it.

A sense is always its full dotted name, such as `Contingency.Cause.Reason`, and may stop at any
level. A *distribution* maps senses to shares that sum to one.
"""

import tomllib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.resources import files

import msgspec

from augment.discourse.errors import unknown

Distribution = dict[str, float]


class Guide(msgspec.Struct, frozen=True):
    """What an annotator needs to know about a level-2 sense."""

    definition: str
    example: tuple[str, str]
    connective: str
    directions: dict[str, str] = {}


LEVEL2 = msgspec.convert(
    tomllib.loads(files(__package__).joinpath("senses.toml").read_text("utf-8")), dict[str, Guide]
)


def at_level(sense: str, level: int) -> str:
    """The ancestor of `sense` at `level`, or the sense itself if it stops sooner."""
    return ".".join(sense.split(".")[:level])


def short(sense: str) -> str:
    """The last part of a name: `Cause` for `Contingency.Cause`."""
    return sense.rpartition(".")[2]


def leaves(level2: str) -> list[str]:
    """The level-3 senses below a level-2 sense. A symmetric sense is its own leaf."""
    return [f"{level2}.{direction}" for direction in LEVEL2[level2].directions] or [level2]


LEVEL1 = tuple(dict.fromkeys(at_level(sense, 1) for sense in LEVEL2))
ALL = tuple(dict.fromkeys([*LEVEL1, *LEVEL2, *(leaf for s in LEVEL2 for leaf in leaves(s))]))

_SPELLINGS = {
    ".".join(sense.lower().split(".")[start:]): sense
    for sense in ALL
    for start in range(sense.count(".") + 1)
}
_VARIANTS = {
    "as-except": "as-excpt",
    "negative-cause": "cause",
    "negative-result": "negresult",
    "cmparison": "comparison",
}


def find(text: str) -> str | None:
    """The sense that `text` names, in any letter case and with or without its upper levels."""
    spelling = text.strip().lower()
    for variant, standard in _VARIANTS.items():
        spelling = spelling.replace(variant, standard)
    return _SPELLINGS.get(spelling)


def evenly(senses: Iterable[str]) -> Distribution:
    distinct = dict.fromkeys(senses)
    return {sense: 1 / len(distinct) for sense in distinct}


def normalised(weights: Mapping[str, float]) -> Distribution:
    total = sum(weights.values())
    return {sense: weight / total for sense, weight in weights.items() if weight > 0}


def roll_up(distribution: Mapping[str, float], level: int) -> Distribution:
    """Sum the shares of senses that have the same ancestor at `level`."""
    shares: Distribution = defaultdict(float)
    for sense, share in distribution.items():
        shares[at_level(sense, level)] += share
    return dict(shares)


def top(distribution: Mapping[str, float]) -> str:
    """The sense with the largest share; of equals, the one listed first."""
    return max(distribution, key=distribution.__getitem__)


def tops(distribution: Mapping[str, float]) -> list[str]:
    """Every sense that has the largest share."""
    return [s for s, share in distribution.items() if share == distribution[top(distribution)]]


class LabelSet(msgspec.Struct, frozen=True):
    """The level-2 senses that annotators choose from and that a model predicts."""

    name: str
    level2: tuple[str, ...]

    def at(self, level: int) -> tuple[str, ...]:
        below = (leaf for sense in self.level2 for leaf in leaves(sense))
        return tuple(dict.fromkeys(at_level(leaf, level) for leaf in below))

    def restrict(self, distribution: Mapping[str, float]) -> Distribution:
        """Drop the senses outside the set and renormalise. Empty if none is left."""
        return normalised({s: p for s, p in distribution.items() if at_level(s, 2) in self.level2})


def _label_set(name: str, *beyond_the_common: str) -> LabelSet:
    common = (
        *("Synchronous", "Asynchronous", "Cause", "Condition", "Purpose", "Concession"),
        *("Contrast", "Conjunction", "Equivalence", "Instantiation", "Level-of-detail"),
        *("Manner", "Substitution"),
    )
    return LabelSet(name, tuple(s for s in LEVEL2 if short(s) in common + beyond_the_common))


LABEL_SETS = {
    "costa": _label_set("costa", "Similarity"),
    "kim": _label_set("kim", "Cause+Belief"),
    "cai": _label_set("cai", "Cause+Belief", "Similarity", "Disjunction"),
}


def label_set(name: str) -> LabelSet:
    if name not in LABEL_SETS:
        raise unknown("label set", name, LABEL_SETS)
    return LABEL_SETS[name]
