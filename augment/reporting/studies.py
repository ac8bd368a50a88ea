"""Runs as a report needs them: read back from their folders, and joined to their corpus's text."""

from dataclasses import dataclass, field
from typing import Self

from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.model import hierarchy
from augment.model.analysis.errors import Analysis
from augment.retraining import runs
from augment.retraining.rounds import Round
from augment.workspace import Workspace, records


@dataclass
class RunAnalysis:
    run: runs.Run
    round: Round | None
    split: str
    analysis: Analysis | None = None
    gap: str | None = None
    """Why there is no analysis."""
    cues: dict[str, list[bool]] = field(default_factory=dict)

    @classmethod
    def load(cls, workspace: Workspace, name: str) -> Self:
        folder = workspace.runs.find(name)
        run = records.load(folder / "run.json", runs.Run)
        run.name = name  # Its folder may have been renamed.
        split, labels = "test" if "test" in run.scores else "dev", run.settings.labels
        subject = cls(run, _round(workspace, name), split)
        present = [corpus for corpus in run.corpora if corpus in workspace.corpora.names()]
        usable = runs.usable(workspace, present, run.settings)
        relations = [r for r in usable if r.natural and r.split == split]
        if not run.scores:
            subject.gap = (
                f"{name} has no predictions to analyse: its corpus has no dev or test part."
            )
        elif jsonl.fingerprint(relations) != run.hashes[split]:
            subject.gap = f"{name} is not analysed: its corpus has been changed or removed since."
        else:
            lines = [line for _, line in jsonl.records(folder / f"predictions-{split}.jsonl")]
            predicted = {
                level: hierarchy.matrix([line[f"level{level}"] for line in lines], labels, level)
                for level in hierarchy.LEVELS
            }
            subject.analysis = Analysis(relations, predicted, labels)
        return subject

    @property
    def cue_free(self) -> list[int]:
        return [
            row for row, has in enumerate(zip(*self.cues.values(), strict=True)) if not any(has)
        ]

    def cue_free_relations(self) -> list[Relation]:
        if not self.analysis:
            raise UserError(f"{self.gap} Name another run first.")
        return [self.analysis.relations[row] for row in self.cue_free]


def history(workspace: Workspace) -> list[Round]:
    """Every round in the workspace, oldest first."""
    rounds = filter(None, (_round(workspace, name) for name in workspace.runs.names()))
    return sorted(rounds, key=lambda one: str(one.finished or ""))


def _round(workspace: Workspace, name: str) -> Round | None:
    file = workspace.runs.find(name) / "round.json"
    return records.load(file, Round) if file.exists() else None
