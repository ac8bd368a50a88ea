"""Putting the queue in the order in which its labels would teach the current model most."""

from collections.abc import Sequence
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

from augment.annotator.queue import intake
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.selection import quotas, yields
from augment.workspace import Workspace

if TYPE_CHECKING:
    from augment.model.classifier import Classifier


class Ranked(NamedTuple):
    pair: Relation
    shift: float | None
    """How far a stripped pair's meaning moved when it lost its connective, from 0 to 1."""


def current_model(workspace: Workspace) -> str:
    if not (run := workspace.current_run):
        raise UserError(
            "The workspace has no current model. Make one with `augment train`, or choose a run "
            "with `augment rank RUN`."
        )
    return run


def rank(workspace: Workspace, run: str | None = None, track: Track = silent) -> list[Ranked]:
    """Reorder the pairs that nobody has started on. Those served at random keep their order.

    Args:
        workspace: Whose queue to rank.
        run: A run to make the current model first.
        track: Shows progress.

    Returns:
        The pairs that still need labels, in the order in which they will be served.

    Example:
        >>> first = rank(Workspace())[0].pair
    """
    run = workspace.runs.find(run or current_model(workspace)).name
    with workspace.reading() as session:
        pairs = intake.waiting(session)
    shifts = {}
    if pairs:
        from augment.model.classifier import Classifier  # An empty queue does not wait for torch.

        shifts = reorder(workspace, Classifier.load(workspace.runs.find(run)), pairs, track)
    workspace.current_run = run
    with workspace.reading() as session:
        upcoming = intake.upcoming(session, quotas.rules(workspace))
        return [Ranked(pair.relation, shifts.get(pair.key)) for pair in upcoming]


def reorder(
    workspace: Workspace, model: "Classifier", pairs: Sequence[Relation], track: Track = silent
) -> dict[str, float | None]:
    """Put waiting pairs in `model`'s order. Returns each one's shift."""
    from augment.model import hierarchy, ranking
    from augment.model.classifier import unconditional

    vectors, labels = model.encoder.vectors(pairs, workspace.cache, track), workspace.label_set
    # The model's label set need not be the workspace's.
    level2 = list(map(unconditional, model.predict_encoded(vectors), pairs))
    predicted = hierarchy.matrix(level2, labels, 2)
    learnt, needs = yields.Yields.of(workspace), quotas.needs(workspace)
    expected = [learnt(pair) if yields.cue(pair) else {} for pair in pairs]
    order, shift = ranking.rank(
        pairs, predicted, vectors.numpy(), labels, *needs, expected=expected
    )
    with workspace.writing() as session:
        intake.reorder(session, [pairs[i].id for i in order])
    return {pairs[i].id: None if isnan(shift[i]) else float(shift[i]) for i in order}
