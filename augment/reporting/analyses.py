"""Runs as a report needs them: their predictions, joined to their corpus's text."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from augment.corpus import corpora
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track
from augment.discourse.relation import Relation, Split
from augment.model import hierarchy
from augment.model.analysis.errors import Analysis
from augment.model.evaluation import metrics
from augment.runs import results
from augment.runs.records import KeptRun, Run
from augment.runs.results import Round
from augment.workspace import Workspace


@dataclass
class RunAnalysis:
    run: Run
    round: Round | None
    split: Split
    analysis: Analysis | None = None
    gap: str | None = None
    """Why there is no analysis."""
    cues: dict[str, list[bool]] = field(default_factory=dict)

    @classmethod
    def load(cls, workspace: Workspace, name: str, split: Split, track: Track) -> Self:
        kept = KeptRun(workspace, name, track)
        run, file = kept.record, kept.folder / f"predictions-{split}.jsonl"
        result = cls(run, results.load_round(workspace, name), split)
        relations = part(workspace, run, split)
        if split not in run.hashes:
            result.gap = f"{name} is not analysed: its corpus has no {split} part."
        elif jsonl.fingerprint(relations) != run.hashes[split]:
            result.gap = f"{name} is not analysed: its corpus has been changed or removed since."
        elif file.exists():
            lines = [line for _, line in jsonl.records(file)]
            predicted = {
                level: hierarchy.matrix(
                    [line[f"level{level}"] for line in lines], kept.labels, level
                )
                for level in hierarchy.LEVELS
            }
            result.analysis = Analysis(relations, predicted, kept.labels)
        else:
            result.analysis = Analysis(relations, kept.predict(relations), kept.labels)
        return result

    @cached_property
    def scores(self) -> dict[str, metrics.Score | None]:
        found = self.analysis
        return metrics.evaluate(found.relations, found.probabilities, found.labels) if found else {}

    @property
    def cue_free(self) -> list[int]:
        return without_cues(self.cues)


def part(workspace: Workspace, run: Run, split: Split) -> list[Relation]:
    """Of those of the run's corpora that are still there."""
    present = (corpus for corpus in run.corpora if corpus in workspace.corpora.names())
    relations = (relation for corpus in present for relation in corpora.load(workspace, corpus))
    return corpora.natural_part(relations, split, run.settings.labels)


def without_cues(cues: dict[str, list[bool]]) -> list[int]:
    return [row for row, has in enumerate(zip(*cues.values(), strict=True)) if not any(has)]


def history(workspace: Workspace) -> list[Round]:
    """Every round in the workspace, oldest first."""
    rounds = filter(None, (results.load_round(workspace, name) for name in workspace.runs.names()))
    return sorted(rounds, key=lambda one: str(one.finished or ""))
