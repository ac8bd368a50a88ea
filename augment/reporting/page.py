"""The report: both papers' analyses of some runs, as one HTML file that needs no other."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

import msgspec
from jinja2 import Environment, PackageLoader, StrictUndefined

from augment.discourse import senses
from augment.discourse.atomic import atomic_write
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.model.analysis import cues, learning_curves
from augment.publishing import exporting
from augment.reporting import advice, analyses, figures, tables
from augment.reporting import paper as for_paper
from augment.reporting.analyses import RunAnalysis
from augment.workspace import Workspace

NO_ROUND = "No round of retraining is in this report, so it cannot say what your labels gained."

_TEMPLATES = Environment(
    loader=PackageLoader("augment.reporting"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(senses=senses, figures=figures, learning=learning_curves, tables=tables)
_TEMPLATES.filters.update(
    short=senses.short,
    number="{:,}".format,
    percent=lambda share: "–" if share is None else f"{100 * share:.1f}",
    address=figures.address,
)


class ReportSummary(msgspec.Struct):
    summary: str
    """What the latest round added, what changed, on what, and how sure that is."""
    output: Path
    runs: list[str]
    label_next: list[str]
    cue_free: int | None
    """How many relations went into the cue-free test set, if one was asked for."""
    notes: list[str]
    """What is missing from the report, and why."""
    paper: list[Path]
    """The tables and figures that were written for a paper."""


def report(
    workspace: Workspace,
    runs: Sequence[str] = (),
    output: Path | None = None,
    *,
    cue_free: Path | None = None,
    paper: Path | None = None,
    parser: str | None = None,
    test: bool = False,
    track: Track = silent,
) -> ReportSummary:
    """Write one HTML file on what the labels gained, where the runs go wrong, and what to label.

    Args:
        workspace: Where the runs are kept.
        runs: Their names. By default all, with the current model first. The first one's corpus
            gives the learning curves, and the test set for `cue_free`.
        output: The file to write; by default the one that the web app shows.
        cue_free: A file to export the test relations with no surface cue to.
        paper: A folder to write every table to as LaTeX and CSV, and every figure as PDF.
        parser: A spaCy model, by name or folder.
        test: Analyse the corpus's test part instead of its dev part.
        track: Shows progress.

    Returns:
        The report's opening sentence, its advice, and what is missing from it.

    Example:
        >>> report(Workspace()).output
        PosixPath('workspace/report.html')
    """
    output = output or workspace.report
    if output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The name of {output} must end in .html.")
    if paper and Path(paper).is_file():
        raise UserError(f"{paper} is a file. Name a folder for the tables and figures.")
    names = list(dict.fromkeys(runs)) or _all(workspace)
    shown = [RunAnalysis.load(workspace, name, "test" if test else "dev", track) for name in names]
    first, notes = shown[0].run, [one.gap for one in shown if one.gap]
    try:
        pipeline = cues.load_parser(parser or cues.PARSER)
    except cues.NoParser as error:
        if parser or cue_free:
            raise
        pipeline = None
        notes.append(str(error))
    found: dict[str, dict[str, list[bool]]] = {}
    for one in shown:
        if one.analysis:
            if (data := one.run.hashes[one.split]) not in found:
                found[data] = cues.find(one.analysis.relations, pipeline, track)
            one.cues = found[data]
    exported = None
    if cue_free:
        if not (relations := analyses.part(workspace, first, "test")):
            raise UserError(f"The corpus of {first.name} has no test part. Name another run first.")
        rows = analyses.without_cues(cues.find(relations, pipeline, track))
        exporting.export([relations[row] for row in rows], cue_free)
        exported = len(rows)

    try:
        advised = advice.advise(workspace, first, track)
    except UserError as error:
        advised = advice.Advice([], 0, [], [])
        notes.append(f"There are no learning curves. {error}")
    rounds = analyses.history(workspace)
    summary = next((one.summary for one in reversed(rounds) if one.run in names), NO_ROUND)
    page = _TEMPLATES.get_template("page.html").render(
        summary=summary,
        subjects=shown,
        rounds=rounds,
        current=workspace.current_run,
        advice=advised,
        notes=[note.partition(" Install ")[0] for note in notes],  # That is for the terminal.
        today=date.today(),
    )
    with atomic_write(output) as draft:
        draft.write_text(page, encoding="utf-8")
    files = (
        for_paper.write(Path(paper), shown, rounds, advised.curves, workspace.current_run)
        if paper
        else []
    )
    return ReportSummary(summary, output, names, advised.label_next, exported, notes, files)


def _all(workspace: Workspace) -> list[str]:
    if not (names := workspace.runs.names()):
        raise UserError("There is no run to report on. Make one with `augment train`.")
    return sorted(names, key=lambda name: name != workspace.current_run)
