"""The report: both papers' analyses of some runs, as one HTML file that needs no other."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from augment.discourse import senses
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.experiments import grids
from augment.model.analysis import cues, learning_curves
from augment.model.training.features import FeatureTable
from augment.model.training.trainer import Trainer
from augment.publishing import exporting
from augment.reporting import figures
from augment.reporting.studies import RunAnalysis, history
from augment.workspace import Workspace

_TEMPLATES = Environment(
    loader=PackageLoader("augment.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(senses=senses, figures=figures, learning=learning_curves)
_TEMPLATES.filters.update(
    short=senses.short,
    number="{:,}".format,
    percent=lambda share: "–" if share is None else f"{100 * share:.1f}",
    points=lambda change: f"{100 * change:+.1f}",
)


class ReportSummary(msgspec.Struct):
    output: Path
    runs: list[str]
    label_next: list[str]
    cue_free: int | None
    """How many relations went into the cue-free test set, if one was asked for."""
    notes: list[str]
    """What is missing from the report, and why."""


def report(
    workspace: Workspace,
    runs: Sequence[str] = (),
    output: Path | None = None,
    *,
    cue_free: Path | None = None,
    parser: str | None = None,
    track: Track = silent,
) -> ReportSummary:
    """On `runs`, or on all of them with the current model first.

    The first one's corpus gives the learning curves, and the test set for `cue_free`.
    """
    output = output or workspace.report
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The name of {output} must end in .html.")
    names = list(dict.fromkeys(runs)) or _all(workspace)
    subjects = [RunAnalysis.load(workspace, name) for name in names]
    first, notes = subjects[0], [subject.gap for subject in subjects if subject.gap]
    try:
        pipeline = cues.load_parser(parser or cues.PARSER)
    except cues.NoParser as error:
        if parser or cue_free:
            raise
        pipeline = None
        notes.append(str(error))
    found: dict[str, dict[str, list[bool]]] = {}
    for subject in subjects:
        if subject.analysis:
            if (data := subject.run.hashes[subject.split]) not in found:
                found[data] = cues.find(subject.analysis.relations, pipeline, track)
            subject.cues = found[data]
    if cue_free:
        exporting.export(first.cue_free_relations(), cue_free)

    try:
        curves = _curves(workspace, first, track)
    except UserError as error:
        curves = []
        notes.append(f"There are no learning curves. {error}")
    lacking = [curve for curve in curves if curve.diagnosis == "lacks data"]
    label_next = [curve.sense for curve in sorted(lacking, key=lambda curve: curve.examples)]
    page = _TEMPLATES.get_template("page.html").render(
        subjects=subjects,
        rounds=history(workspace),
        current=workspace.current_run,
        curves=curves,
        label_next=label_next,
        notes=notes,
        today=date.today(),
    )
    with staged(output) as draft:
        draft.write_text(page, encoding="utf-8")
    return ReportSummary(
        output, names, label_next, len(first.cue_free) if cue_free else None, notes
    )


def _all(workspace: Workspace) -> list[str]:
    if not (names := workspace.runs.names()):
        raise UserError("There is no run to report on. Make one with `augment train`.")
    return sorted(names, key=lambda name: name != workspace.current_run)


def _curves(
    workspace: Workspace, subject: RunAnalysis, track: Track
) -> list[learning_curves.Curve]:
    chosen = subject.run.settings
    settings = grids.quick_settings(workspace, encoder=chosen.encoder, label_set=chosen.label_set)
    relations = grids.development(workspace, subject.run.corpora, settings)
    folds = list(grids.development_folds(relations))
    vectors = Trainer(workspace.cache, track).vectors(settings, relations)
    return learning_curves.curves(FeatureTable(relations, vectors, settings), folds, track)
