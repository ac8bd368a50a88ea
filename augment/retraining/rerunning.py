"""Running a kept round again from its record, to see whether its figures hold."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import msgspec

from augment.annotator import curation
from augment.annotator.queue import intake
from augment.annotator.store.tables import REAL
from augment.discourse.atomic import scratch
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model import settings as model_settings
from augment.model.encoding import pretrained
from augment.model.evaluation.comparison import Verdict
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer
from augment.retraining import cai, datasets, gold, inputs, results, rounds, runs
from augment.retraining.data import gather
from augment.retraining.inputs import Inputs
from augment.retraining.trial import Trial
from augment.selection import quotas
from augment.workspace import Workspace, records, versions

TOLERANCE = 1e-6
"""Far below what one changed prediction does to a score."""


class Difference(msgspec.Struct):
    name: str
    then: Any
    now: Any


class Rerun(msgspec.Struct, kw_only=True):
    run: str
    matches: bool
    summary: str
    verdict: Verdict
    """Of the round as it came out this time."""
    compared: int
    """How many figures were."""
    figures: list[Difference]
    """Those that do not match."""
    differences: dict[str, list[Difference]]
    """In the `data`, the `settings`, the `encoder` and the `libraries`."""


def rerun(
    workspace: Workspace,
    name: str,
    changes: Mapping[str, Any] | None = None,
    *,
    track: Track = silent,
) -> Rerun:
    """Train and score a round's models again, on the labels that it had. Nothing is kept.

    Args:
        workspace: Where the round, its corpora and its pairs are.
        name: The round's run.
        changes: Training settings to use instead of its own, such as where its encoder is now.
        track: Shows progress.

    Returns:
        Whether every figure matches, those that do not, and what differs from the first time.

    Example:
        >>> rerun(Workspace(), "round-1").matches
        True
    """
    run, kept = runs.load(workspace, name), results.load_round(workspace, name)
    if not kept:
        raise UserError(f"{name} is not a round. Name a run that `augment retrain` made.")
    if not (file := workspace.runs.find(name) / inputs.FILE).exists():
        raise UserError(
            f"{name} was made by an earlier release, which did not record a round's inputs. "
            "Rounds that `augment retrain` makes from now on can be run again."
        )
    then, settings = records.load(file, Inputs), _changed(run.settings, changes or {})
    differences = {
        "encoder": _differences(then.encoder, pretrained.circumstances(settings)),
        "libraries": _differences(run.versions, versions.installed()),
    }
    # Vectors in the cache would hide what another encoder or library does.
    with scratch(workspace.cache / name) as empty:
        trainer = Trainer(empty if any(differences.values()) else workspace.cache, track)
        trial = _trial(workspace, run, then, settings, trainer).fit()
        by_cai = cai.figures(trainer, settings, trial.base, trial.added) if then.cai else None
    now = Inputs.of(trial, then.by, test=then.test, cai=then.cai)
    differences = {
        "data": _differences(_data(then), _data(now)),
        "settings": _differences(then.settings, now.settings),
        **differences,
    }

    lead, others = results.leading([trial.result(exam.gold) for exam in trial.exams])
    before, after = _figures([kept, *kept.others], kept.cai), _figures([lead, *others], by_cai)
    figures = [one for one in _differences(before, after) if not _is_rounding(one)]
    return Rerun(
        run=name,
        matches=not figures,
        summary=_summary(name, len(before | after), len(figures), differences),
        verdict=lead.verdict,
        compared=len(before | after),
        figures=figures,
        differences=differences,
    )


def _changed(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Only the hub keeps earlier weights. A folder's new ones are used, and reported."""
    unpinned = {"revision": None} if "encoder" in changes or Path(settings.encoder).is_dir() else {}
    return model_settings.configure(settings.preset, {**asdict(settings), **unpinned, **changes})


def _trial(
    workspace: Workspace, run: runs.Run, then: Inputs, settings: Settings, trainer: Trainer
) -> Trial:
    """With the corpora as they are now, and the team's pairs under the labels they had then."""
    base, texts = gather(workspace, run.corpora, settings.labels), _texts(workspace, run)

    def found(pairs: Sequence[inputs.Pair]) -> list[Relation]:
        return [pair.with_text(texts[pair.checksum]) for pair in pairs if pair.checksum in texts]

    if not (added := found(then.added)):
        raise UserError(
            f"None of the pairs that {run.name} added is in this workspace. Load a backup of the "
            "one that it was made in, with `augment restore`."
        )
    now = gold.available(workspace, base.labels, base.guard, base.corpora, test=then.test)
    sets = []
    for name, own in then.gold.items():
        if own:
            sets.append(gold.GoldSet(found(own.pairs), base.labels, name, own.title, own.is_test))
        else:
            sets += [one for one in now if one.name == name]
    exams = rounds.exams_on(workspace, sets, base, settings, then.by, test=then.test)
    return Trial(trainer, settings, base, added, exams, then.seeds)


def _texts(workspace: Workspace, run: runs.Run) -> dict[str, Relation]:
    """By checksum. A pair whose boundaries were corrected has its text only once it is curated."""
    with workspace.reading() as session:
        pairs = intake.ever_queued(session)
        pairs += curation.curate(session, quotas.rules(workspace), "scoring", REAL).relations
    with suppress(UserError):  # What is missing for want of the dataset is reported.
        pairs += datasets.load(workspace, run.dataset) if run.dataset else []
    return {inputs.checksum(pair): pair for pair in pairs}


def _data(used: Inputs) -> dict[str, object]:
    own = {one.title: len(one.pairs) for one in used.gold.values() if one}
    return {**used.corpora, "added pairs": len(used.added), **own}


def _figures(found: Sequence[results.Result], by_cai: results.CaisFigures | None) -> dict[str, Any]:
    scores = ("n", "verdict", "correction", "arms", "against")
    parts = {one.name: {field: getattr(one, field) for field in scores} for one in found}
    return dict(_leaves(msgspec.to_builtins({**parts, "cai": by_cai})))


def _leaves(value: Any, *path: object) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list | tuple):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(part, *path, key)
    elif value is not None:
        yield " ".join(map(str, path)), value


def _differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> list[Difference]:
    every = (Difference(name, then.get(name), now.get(name)) for name in {**then, **now})
    return [one for one in every if one.then != one.now]


def _is_rounding(one: Difference) -> bool:
    numbers = isinstance(one.then, float) and isinstance(one.now, float)
    return numbers and math.isclose(one.then, one.now, abs_tol=TOLERANCE)


def _summary(
    name: str, compared: int, differing: int, differences: Mapping[str, Sequence[Difference]]
) -> str:
    kinds = " and the ".join(kind for kind, found in differences.items() if found)
    if not differing:
        despite = f", despite changes to the {kinds}" if kinds else ""
        return f"All {compared:,} figures of {name} match{despite}."
    cause = (
        f"What has changed: the {kinds}."
        if kinds
        else "The data, settings, encoder and libraries are the same, so either the record was "
        "edited or this machine's arithmetic is not repeatable, as on most GPUs."
    )
    return f"{differing:,} of the {compared:,} figures of {name} do not match. {cause}"
