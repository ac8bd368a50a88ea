"""Scoring a kept run, and never on text that it was trained on."""

import msgspec

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Split
from augment.model import hierarchy
from augment.model.evaluation import baselines, metrics
from augment.runs import evaluation_sets
from augment.runs.evaluation_sets import Basis
from augment.runs.records import KeptRun
from augment.workspace import Workspace, connected


class Evaluation(msgspec.Struct):
    """A level's score is None if no label reaches it."""

    level1: metrics.Score | None
    level2: metrics.Score | None
    level3: metrics.Score | None
    baselines: dict[str, dict[str, metrics.Score | None]]
    top_k: dict[int, float]
    """How often a level-2 gold sense is among the model's k likeliest."""
    outside_label_set: int
    seen_in_training: int
    """These two count the relations that were not scored."""
    basis: Basis
    warnings: list[str]


@connected
def evaluate(
    workspace: Workspace,
    name: str,
    corpus: str | None = None,
    split: Split = "test",
    track: Track = silent,
) -> Evaluation:
    """Score a run on natural implicit relations.

    Args:
        workspace: Where the run is kept.
        name: The run.
        corpus: An imported corpus. With none, the team's reserved pairs.
        split: The part to score on.
        track: Shows progress.

    Returns:
        The scores at each level with their intervals, and what they rest on.

    Example:
        >>> evaluate(Workspace(), "starter", "gdtb", "dev").level2.n
        548
    """
    run, natural = KeptRun(workspace, name, track), evaluation_sets.part(workspace, corpus, split)
    covered = hierarchy.in_label_set(natural, run.labels)
    # A team may ask how well its own run fits its training data. A starter's is nobody's choice.
    fits_itself = split == "train" and corpus in run.record.corpora
    relations = covered if fits_itself else [covered[row] for row in run.unseen(covered)]
    if covered and not (relations or corpus):
        raise UserError(
            f"{name} learnt from the documents of every reserved {split} pair, before they were "
            "reserved. Train it again, which leaves them out, and score the new run."
        )
    if not (relations or corpus):
        raise UserError(
            f"No reserved {split} pair has been labelled. Name a --corpus, or set documents aside "
            "with `augment reserve`."
        )
    if not relations:
        reason = f" that {name} was not trained on" if covered else ""
        raise UserError(f"The {split} part of {corpus} has no implicit relation{reason}.")
    predicted, basis = run.predict(relations), Basis.of(relations, [name])
    trivial = baselines.predictions(run.record.label_counts, run.labels, len(relations))
    level2, weights = hierarchy.targets(relations, run.labels)[2], metrics.weights(relations)
    warnings = basis.warnings
    if fits_itself and (seen := len(covered) - len(run.unseen(covered))):
        warnings.append(f"{name} was trained on {seen:,} of the scored pairs.")
    if run.starter and not corpus and any(pair.source == "ted" for pair in relations):
        warnings.append(
            "The starter has learnt other pairs of most TED talks, so these may not be new to it."
        )
    return Evaluation(
        **metrics.evaluate(relations, predicted, run.labels),
        baselines={kind: metrics.evaluate(relations, p, run.labels) for kind, p in trivial.items()},
        top_k={k: metrics.top_k_agreement(predicted[2], level2, k, weights) for k in (1, 3, 5)},
        outside_label_set=len(natural) - len(covered),
        seen_in_training=len(covered) - len(relations),
        basis=basis,
        warnings=warnings,
    )
