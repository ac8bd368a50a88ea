"""Which model is the best so far. Test data has no say."""

from typing import NamedTuple

from augment.retraining.comparing import in_common
from augment.retraining.evaluating import KeptRun
from augment.retraining.gold import GoldSet
from augment.retraining.trial import Trial
from augment.workspace import Workspace


class Choice(NamedTuple):
    arm: str
    strength: float | None


def best(workspace: Workspace, trial: Trial) -> Choice | None:
    """The arm with the highest macro-F1, or None if the current model is at least as good."""
    current = workspace.current_run
    allowed = [exam.gold for exam in trial.exams if not exam.gold.is_test]
    if not (ranked := sorted(allowed, key=lambda gold: not gold.counted)):
        return (
            None if current else Choice(next(iter(trial.models)), trial.settings.prior_correction)
        )
    entrants = trial.entrants(ranked[0])
    arm = max(trial.models, key=lambda name: entrants[name].arm.merit)
    if current and _holds_its_own(
        KeptRun(workspace, current, trial.trainer.track), trial, arm, ranked
    ):
        return None
    return Choice(arm, entrants[arm].strength)


def _holds_its_own(current: KeptRun, trial: Trial, arm: str, ranked: list[GoldSet]) -> bool:
    """On the first gold set of which it has not learnt the greater part."""
    if current.labels != trial.base.labels:
        return False
    for gold in ranked:
        challenger = dict(enumerate(trial.entrants(gold)[arm].predicted))
        if shared := in_common(gold, current.held_out(gold.relations), challenger):
            part, theirs, ours = shared
            if 2 * len(part.relations) > len(gold.relations):
                return theirs.merit >= ours.merit
    return False
