"""A paired test of any two runs."""

from dataclasses import replace

import msgspec
import numpy as np

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.model.evaluation.comparison import Arm
from augment.model.hierarchy import Matrix
from augment.retraining import gold, results
from augment.retraining.evaluating import KeptRun
from augment.retraining.gold import GoldSet
from augment.retraining.results import Result
from augment.selection import leakage
from augment.workspace import Workspace


class Contest(Result, kw_only=True):
    """Two runs compared. Its own scores are those that the verdict rests on."""

    summary: str
    others: list[Result]


def compare(
    workspace: Workspace,
    first: str,
    second: str,
    corpus: str | None = None,
    *,
    test: bool = False,
    track: Track = silent,
) -> Contest:
    """Test whether the second run is better than the first, on pairs that neither has seen.

    Args:
        workspace: Where the runs are kept.
        first: The run to measure against.
        second: The run that the verdict is about.
        corpus: Only on this corpus. By default on the team's own text, and then on every corpus.
        test: On the test parts instead.
        track: Shows progress.

    Returns:
        The verdict, with each score's change and interval.

    Example:
        >>> compare(Workspace(), "fast-1", "round-1").verdict
        'better'
    """
    one, other = (KeptRun(workspace, name, track) for name in (first, second))
    if first == second:
        raise UserError(f"{first} is named twice. Name two different runs.")
    if one.labels != other.labels:
        raise UserError(
            f"{first} has the label set {one.labels.name}, and {second} has {other.labels.name}. "
            "Only runs with the same senses can be compared."
        )
    if corpus:
        workspace.corpora.find(corpus)
    trained, found = one.record.corpora + other.record.corpora, []
    for candidate in gold.available(
        workspace, one.labels, leakage.held_out(workspace), trained, test=test
    ):
        if candidate.is_test == test and (not corpus or candidate.name.startswith(f"{corpus}/")):
            answers = [run.held_out(candidate.relations) for run in (one, other)]
            if shared := in_common(candidate, *answers):
                scored, *arms = shared
                found.append(
                    results.judge(scored, dict(zip((first, second), arms, strict=True)), first)
                )
    if not found:
        advice = "" if test else " Test data is scored only with --test."
        raise UserError(f"There is no labelled pair that both runs can be scored on.{advice}")
    lead, others = results.leading(found)
    summary = f"{second} {lead.finding(first)}."
    return Contest(**msgspec.structs.asdict(lead), summary=summary, others=others)


def in_common(
    whole: GoldSet, first: dict[int, Matrix], second: dict[int, Matrix]
) -> tuple[GoldSet, Arm, Arm] | None:
    """Two models on the rows that both have an answer for."""
    if not (rows := sorted(first.keys() & second.keys())):
        return None
    part = replace(whole, relations=[whole.relations[row] for row in rows])
    one, other = (part.arm([np.array([by_row[row] for row in rows])]) for by_row in (first, second))
    return part, one, other
