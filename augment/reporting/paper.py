"""The report's tables as LaTeX and CSV, and its figures as PDF, to go into a paper."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from augment.discourse.atomic import atomic_write
from augment.discourse.formats import table as csv
from augment.model.analysis.learning_curves import Curve
from augment.reporting import figures, plots, tables
from augment.reporting.analyses import RunAnalysis
from augment.reporting.tables import Cell, Table
from augment.runs.results import Round

UPRIGHT = 10
"""With more columns than this, as a confusion matrix has, their titles are turned."""
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "±": r"$\pm$",
    "–": "--",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


def write(
    folder: Path,
    subjects: Sequence[RunAnalysis],
    rounds: Sequence[Round],
    curves: Sequence[Curve],
    current: str | None,
) -> list[Path]:
    """Files of the same names are replaced, and others in the folder are left alone."""
    written = []
    for table in _tables(subjects, rounds, curves, current):
        written += [tex := folder / f"{table.name}.tex", sheet := folder / f"{table.name}.csv"]
        with atomic_write(tex) as draft:
            draft.write_text(latex(table), encoding="utf-8")
        with (
            atomic_write(sheet) as draft,
            draft.open("w", encoding="utf-8-sig", newline="") as file,
        ):
            csv.write(file, *_flat(table))
    for name, figure in _figures(subjects, rounds, curves):
        written.append(folder / f"{name}.pdf")
        plots.save(figure, written[-1])
    return written


def latex(table: Table) -> str:
    """A float for `\\input`. It shrinks to the line's width if it is wider."""
    columns = list(zip(*table.rows, strict=True))
    is_words = (any(isinstance(cell.values.get(""), str) for cell in cells) for cells in columns)
    titles = list(map(escaped, table.header))
    if len(titles) > UPRIGHT:
        titles[1:] = (rf"\rotatebox{{90}}{{{title}}}" for title in titles[1:])
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        r"\centering\small",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('l' if words else 'r' for words in is_words)}}}",
        r"\toprule",
        " & ".join(titles) + r" \\",
        r"\midrule",
        *(" & ".join(map(_cell, row)) + r" \\" for row in table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        rf"\caption{{{escaped(table.caption)}}}",
        rf"\label{{tab:{re.sub(r'[^A-Za-z0-9.+-]', '-', table.name)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    """Text that LaTeX prints as it is, but for a number's minus sign, which becomes a true one."""
    apart = (part.translate(str.maketrans(_LATEX)) for part in re.split("(?<=-)(?=-)", text))
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", " ".join("{}".join(apart).split()))


def _cell(cell: Cell) -> str:
    return escaped(cell.text) + (rf" {{\scriptsize ({escaped(cell.note)})}}" if cell.note else "")


def _flat(table: Table) -> tuple[list[str], list[list[tables.Value]]]:
    """One value a column, so that an interval's ends can be computed with."""
    columns = [
        (index, part)
        for index, cells in enumerate(zip(*table.rows, strict=True))
        for part in dict.fromkeys(part for cell in cells for part in cell.values)
    ]
    header = [f"{table.header[index]} {part}".strip() for index, part in columns]
    return header, [[row[index].values.get(part) for index, part in columns] for row in table.rows]


def _tables(
    subjects: Sequence[RunAnalysis],
    rounds: Sequence[Round],
    curves: Sequence[Curve],
    current: str | None,
) -> list[Table]:
    found = [tables.runs(subjects, current), tables.rounds(rounds), tables.learning(curves)]
    for subject in subjects:
        if one := subject.round:
            found += [tables.models(one), tables.changes(one), tables.others(one)]
        if subject.analysis:
            found += tables.Errors(subject, subject.analysis).all()
    return [table for table in found if table.rows]


def _figures(
    subjects: Sequence[RunAnalysis], rounds: Sequence[Round], curves: Sequence[Curve]
) -> Iterator[tuple[str, Figure]]:
    if rounds:
        yield "rounds", figures.progress(rounds)
    if curves:
        yield "learning", figures.learning(curves)
    for subject in subjects:
        if subject.round:
            yield f"{subject.run.name}-changes", figures.changes(subject.round)
