"""Putting the workspace's current model to work: ranking the queue, and finding pairs for it."""

from collections.abc import Sequence
from math import isnan
from typing import NamedTuple

from msgspec.structs import replace

from augment.annotator.queue import intake, progress
from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model import hierarchy, ranking
from augment.model.classifier import Classifier
from augment.selection import quotas
from augment.workspace import Workspace

LEAST_LIKELY = 0.3
"""A pair is suggested if the wanted senses together have this probability."""


class Ranked(NamedTuple):
    pair: Relation
    shift: float | None


def name(workspace: Workspace) -> str:
    if not (run := workspace.current_run):
        raise UserError(
            "The workspace has no current model. Make one with `augment train`, or choose a run "
            "with `augment rank RUN`."
        )
    return run


def rank(workspace: Workspace, run: str | None = None, track: Track = silent) -> list[Ranked]:
    """Reorder the pairs that nobody has started on. `run` becomes the current model if given.

    The random slice keeps its order, so that agreement is still measured on a fair sample.
    """
    folder = workspace.runs.find(run or name(workspace))
    with workspace.reading() as session:
        pairs = intake.waiting(session)
    ranked = _ranked(workspace, Classifier.load(folder), pairs, track) if pairs else []
    if ranked:
        with workspace.writing() as session:
            intake.reorder(session, [pair.id for pair, _ in ranked])
    workspace.current_run = folder.name
    return ranked


def suggest(
    workspace: Workspace, pairs: Sequence[Relation], track: Track = silent
) -> list[Relation]:
    """The pairs that may well have a wanted sense, each with a connective for it as the hint."""
    run, (_, wanted) = name(workspace), _needs(workspace)
    predictions = Classifier.load(workspace.runs.find(run)).predict(pairs, workspace.cache, track)
    suggested = []
    for pair, levels in zip(pairs, predictions, strict=True):
        shares = {sense: p for sense, p in levels["level2"].items() if sense in wanted}
        if sum(shares.values()) >= LEAST_LIKELY:
            sense = senses.top(shares)
            leaf = max(senses.leaves(sense), key=levels["level3"].__getitem__)
            guide = senses.LEVEL2[sense]
            suggested.append(
                replace(
                    pair,
                    senses={leaf: 1.0},
                    connective=guide.directions.get(senses.short(leaf), guide.connective),
                    confidence=round(shares[sense], 3),
                    provenance={"suggested_by": run},
                )
            )
    return suggested


def _ranked(
    workspace: Workspace, model: Classifier, pairs: Sequence[Relation], track: Track
) -> list[Ranked]:
    vectors, labels = model.encoder.vectors(pairs, workspace.cache, track), workspace.label_set
    # The model's label set need not be the workspace's.
    level2 = [levels["level2"] for levels in model.named(model.classify(vectors))]
    predicted = hierarchy.matrix(level2, labels, 2)
    order, shift = ranking.rank(pairs, predicted, vectors.numpy(), labels, *_needs(workspace))
    return [Ranked(pairs[i], None if isnan(shift[i]) else float(shift[i])) for i in order]


def _needs(workspace: Workspace) -> tuple[dict[str, int], list[str]]:
    """How many examples each sense has by now, and the senses whose quota has room."""
    with workspace.reading() as session:
        rows = progress.by_sense(session, quotas.rules(workspace)).senses
    have = {sense: row.have + row.curated for sense, row in rows.items()}
    return have, [sense for sense, row in rows.items() if row.curated < row.want]
