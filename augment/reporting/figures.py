"""The report's plots."""

import io
from base64 import b64encode
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

from augment.discourse import senses
from augment.model.analysis.learning_curves import SHARES, Curve
from augment.model.evaluation.comparison import Change
from augment.reporting.plots import BLUE, GREEN, GREY, RUST, blank, name_points
from augment.runs.results import Round

VERDICTS = {"better": GREEN, "worse": RUST, "not distinguishable": "#666666"}
DIAGNOSES = {"lacks data": (BLUE, "o"), "hard": (RUST, "^"), "learnt": (GREEN, "s")}


def changes(one: Round) -> Figure:
    main = one.main
    by_sense = [(senses.short(sense), change) for sense, change in main.f1.items() if change]
    return _intervals([*by_sense, ("macro-F1", main.macro_f1)], "change in F1")


def progress(rounds: Sequence[Round]) -> Figure:
    rows = [(f"{one.run} (+{sum(one.added.values()):,})", one.main.macro_f1) for one in rounds]
    return _intervals(rows, "change in macro-F1")


def learning(curves: Sequence[Curve]) -> Figure:
    figure, axes = blank("examples of the sense (log scale)", "F1 (%)", 5)
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(ScalarFormatter())
    curves = [curve for curve in curves if curve.f1]
    for diagnosis, (colour, marker) in DIAGNOSES.items():
        if group := [curve for curve in curves if curve.diagnosis == diagnosis]:
            for curve in group:
                sizes = curve.examples * np.array(SHARES)
                axes.plot(sizes, 100 * np.array(curve.f1), color=colour, alpha=0.45, linewidth=1.2)
            ends = zip(*((curve.examples, 100 * curve.f1[-1]) for curve in group), strict=True)
            axes.scatter(*ends, color=colour, marker=marker, label=diagnosis, zorder=3)
    sizes = np.array([curve.examples for curve in curves])
    axes.set(xlim=(0.9 * SHARES[0] * sizes.min(), 2.8 * sizes.max()), ylim=(-6, 104))
    axes.legend(frameon=False, loc="upper left")
    name_points(axes, [(senses.short(c.sense), c.examples, 100 * c.f1[-1]) for c in curves])
    return figure


def _intervals(rows: Sequence[tuple[str, Change]], measure: str) -> Figure:
    figure, axes = blank(f"{measure}, in points, with its 95% interval", "", 0.9 + 0.27 * len(rows))
    axes.axvline(0, color=GREY, linewidth=1)
    for place, (_, change) in enumerate(rows):
        _mark(axes, place, change)
    axes.set_yticks(range(len(rows)), [name for name, _ in rows], parse_math=False)
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure


def _mark(axes: Axes, place: int, change: Change) -> None:
    """Hollow, where there are too few pairs or documents for an interval."""
    colour = VERDICTS[change.verdict]
    if change.interval:
        axes.plot(100 * np.array(change.interval), [place, place], color=colour)
    axes.plot(100 * change.gain, place, "o", color=colour, mfc=colour if change.interval else "w")


def address(figure: Figure) -> str:
    """One that holds the picture itself."""
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(file.getvalue()).decode()}"
