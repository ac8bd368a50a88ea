"""Plots, drawn without a screen."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from discourse.errors import UserError
from discourse.files import staged
from extraction.omissibility import Measures

MARKS = {
    "freely omissible": ("#1b6e4d", "o"),
    "omissible": ("#2563a8", "s"),
    "alternating": ("#a34a14", "^"),
}


def omissibility(measures: Sequence[Measures], corpus: str, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise UserError(f"The name of {path} must end in .png, .svg or .pdf.")
    points = [
        (m, m.omission_rate, m.context_differential)
        for m in measures
        if m.omission_rate is not None and m.context_differential is not None
    ]
    if not points:
        raise UserError(f"No connective in {corpus} has enough uses to plot. Leave --plot out.")
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.add_subplot(xlim=(0, 1.12), xlabel="omission rate")
    axes.set_ylabel("context differential (nats); each line ends at chance")
    axes.set_title(f"Connectives in {corpus}", parse_math=False)
    for kind, (colour, marker) in MARKS.items():
        if group := [(x, y) for m, x, y in points if m.omissibility == kind]:
            axes.scatter(*zip(*group, strict=True), color=colour, marker=marker, label=kind)
    for m, x, y in points:
        axes.plot([x, x], [y, m.chance_differential or y], color="#999", linewidth=1, zorder=0)
        axes.annotate(m.connective, (x, y), (5, 2), textcoords="offset points", parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    with staged(path) as draft:
        figure.savefig(draft, dpi=130)
