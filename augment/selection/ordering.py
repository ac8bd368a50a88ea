"""Putting the queue in the order in which its labels would teach the current model most."""

from math import isnan
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from augment.annotator.queue import intake
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.selection import quotas, yields
from augment.workspace import Workspace

if TYPE_CHECKING:
    from augment.model.classifier import Classifier
    from augment.model.training.trainer import Trainer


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

    The model's best choices from all the text that was scanned join the queue first.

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
        is_empty = intake.is_empty(session)
    shifts = {}
    if not is_empty:
        from augment.model.classifier import Classifier  # An empty queue does not wait for torch.
        from augment.model.training.trainer import Trainer

        model = Classifier.load(workspace.runs.find(run))
        shifts = reorder(workspace, model, run, Trainer(workspace.cache, track))
    workspace.current_run = run
    with workspace.reading() as session:
        upcoming = intake.upcoming(session, quotas.rules(workspace))
        return [Ranked(pair.relation, shifts.get(pair.key)) for pair in upcoming]


def reorder(
    workspace: Workspace, model: "Classifier", name: str, trainer: "Trainer"
) -> dict[str, float | None]:
    """Add `model`'s choice from the scanned text, and put the waiting pairs in its order.

    Returns each one's shift.
    """
    from augment.model import ranking
    from augment.selection.suggestions import Suggester

    Suggester(workspace, model, name, trainer.track).top_up()
    with workspace.reading() as session:
        if not (pairs := intake.waiting(session)):
            return {}
    vectors, labels = trainer.encode(model.encoder, pairs), workspace.label_set
    outcomes = model.outcomes(vectors)
    # A stripped pair is known to have a relation, and the model may have another label set.
    outcomes /= 1 + 1e-6 - outcomes[:, -1:] * [[pair.stripped] for pair in pairs]
    predicted = outcomes[:, :-1] @ np.equal.outer(model.settings.labels.level2, labels.level2)
    learnt, needs = yields.Yields.of(workspace), quotas.needs(workspace)
    expected = [learnt(pair) if yields.cue(pair) else {} for pair in pairs]
    order, shift = ranking.rank(
        pairs, predicted, vectors.numpy(), labels, *needs, expected=expected
    )
    with workspace.writing() as session:
        intake.reorder(session, [pairs[i].id for i in order])
    return {pairs[i].id: None if isnan(shift[i]) else float(shift[i]) for i in order}
