"""What a comparison found, and how to say it."""

from collections.abc import Mapping
from datetime import datetime

import msgspec

from augment.model.evaluation.comparison import DECIDING, Arm, Comparison, Spread, Verdict, compare
from augment.retraining import upgrades
from augment.retraining.gold import Basis, GoldSet
from augment.workspace import Workspace, records

BASELINE, CORRECTED, UNREVIEWED = "baseline", "corrected", "unreviewed"
CONTROL, RETRAINED = "control", "retrained"
TITLES = {
    BASELINE: "the baseline",
    CORRECTED: "the baseline corrected for priors",
    UNREVIEWED: "the unreviewed pairs alone",
    CONTROL: "the control (labels shuffled)",
    RETRAINED: "the retrained model",
    # Only in rounds of format 1.
    "random": "the control (as many unreviewed pairs)",
    "current": "the model that was current",
}
ROUND = "round.json"


class ArmScores(msgspec.Struct):
    accuracy: Spread
    macro_f1: Spread


class Result(msgspec.Struct, kw_only=True):
    """Some models at level 2, on one set of gold pairs. The last of `arms` is the one judged."""

    name: str
    title: str
    n: int
    basis: Basis
    support: dict[str, int]
    counted: list[str]
    """The senses with enough items to be in the macro-F1. If none, all are."""
    arms: dict[str, ArmScores]
    against: dict[str, Comparison]
    """The judged model against each other arm."""
    reference: str
    """The arm that the verdict is against."""
    correction: float | None
    """The strength of prior correction that suits the baseline best here."""
    verdict: Verdict

    @property
    def scored_on(self) -> str:
        return f"{self.n:,} {self.title}" if self.n else self.title

    @property
    def main(self) -> Comparison:
        return self.against[self.reference]

    def finding(self, rival: str) -> str:
        """The end of a sentence whose subject is what changed."""
        change = self.main.macro_f1
        if not change.interval:
            return f"cannot be judged: {self.scored_on} are too small a sample for a verdict"
        labelled = ", model-labelled" * bool(self.basis.model_labelled)
        labelled += ", simulated" * bool(self.basis.simulated)
        verdict: str = self.verdict
        if change.verdict != self.verdict:
            paid = self.main.accuracy.verdict == "worse"
            verdict += ", since accuracy fell" if paid else ", since shuffled labels do as well"
        return (
            f"took macro-F1 from {100 * change.before:.1f} ({rival}) to {100 * change.after:.1f} "
            f"on {self.scored_on}{labelled} "
            f"({100 * change.gain:+.1f}, 95% interval {change.bounds}): {verdict}"
        )


def judge(
    gold: GoldSet, arms: Mapping[str, Arm], reference: str, correction: float | None = None
) -> Result:
    """Compare the last arm with the others. A gain must also stand against any control."""
    *rivals, judged = arms
    against = {rival: compare(arms[rival], arms[judged]) for rival in rivals}
    verdict = against[reference].verdict
    if verdict == "better" and against.get(CONTROL, against[reference]).verdict != "better":
        verdict = "not distinguishable"
    return Result(
        name=gold.name,
        title=gold.title,
        n=len(gold.relations),
        basis=Basis.of(gold.relations, list(arms)),
        support=gold.support,
        counted=gold.counted,
        arms={
            name: ArmScores(Spread.of(arm.totals("accuracy")), Spread.of(arm.totals(DECIDING)))
            for name, arm in arms.items()
        },
        against=against,
        reference=reference,
        correction=correction,
        verdict=verdict,
    )


def leading(results: list[Result]) -> tuple[Result, list[Result]]:
    """The first that has enough pairs for a verdict, and the others."""
    first = next((result for result in results if result.counted), results[0])
    return first, [result for result in results if result is not first]


class CaisFigures(msgspec.Struct):
    """Level-2 macro-F1 over ten folds. `after` is scored on the added pairs too."""

    before: Spread
    after: Spread


class Round(Result, kw_only=True):
    """A round of retraining. Its own scores are those that the verdict rests on."""

    format: int = upgrades.FORMAT
    summary: str
    run: str
    finished: datetime | None
    dataset: str | None
    policy: str | None
    added: dict[str, int]
    curated: int
    """The next two are among these."""
    model_labelled: int
    simulated: int
    unreviewed: int
    left_out: dict[str, int]
    """Labelled pairs that were not added, by reason."""
    seeds: int
    folds: str | None
    others: list[Result]
    cai: CaisFigures | None
    promoted: bool
    current: str | None
    """The best model so far, when the round ended."""
    notes: list[str]

    def __post_init__(self) -> None:
        kinds = {"model-labelled": self.model_labelled, "simulated": self.simulated}
        among = ", ".join(f"{n:,} {kind}" for kind, n in kinds.items() if n)
        labelled = f"{self.curated:,} labelled pairs" + f" ({among})" * bool(among)
        parts = {labelled: self.curated, f"{self.unreviewed:,} unreviewed pairs": self.unreviewed}
        added = " and ".join(part for part, n in parts.items() if n)
        self.summary = f"Adding {added} {self.finding(TITLES[self.reference])}"
        if self.counted and (alone := self.against.get(UNREVIEWED)):
            self.summary += f"; the unreviewed pairs alone reach {100 * alone.macro_f1.before:.1f}"
        self.summary += "."


def load_round(workspace: Workspace, run: str) -> Round | None:
    file = workspace.runs.find(run) / ROUND
    if not file.exists():
        return None
    return msgspec.structs.replace(records.load(file, Round, upgrades.round_), run=run)
