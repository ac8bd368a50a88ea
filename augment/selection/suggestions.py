"""Natural pairs that the current model thinks have a sense that is wanted."""

from collections.abc import Sequence

from msgspec.structs import replace

from augment.discourse import senses
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model.classifier import Classifier, unconditional
from augment.selection import quotas
from augment.workspace import Workspace

LEAST_LIKELY = 0.3
"""A pair is suggested if the wanted senses together have this probability."""


def suggest(
    workspace: Workspace, run: str, pairs: Sequence[Relation], track: Track = silent
) -> list[Relation]:
    """The pairs that may well have a wanted sense, each under the likeliest of those."""
    wanted = quotas.needs(workspace).wanted
    predictions = Classifier.load(workspace.runs.find(run)).predict(pairs, workspace.cache, track)
    suggested = []
    for pair, levels in zip(pairs, predictions, strict=True):
        shares = {sense: p for sense, p in unconditional(levels, pair).items() if sense in wanted}
        if sum(shares.values()) >= LEAST_LIKELY:
            sense = senses.top(shares)
            guess = replace(pair, senses={sense: 1.0}, confidence=round(shares[sense], 3))
            suggested.append(replace(guess, provenance={**pair.provenance, "suggested_by": run}))
    return suggested
