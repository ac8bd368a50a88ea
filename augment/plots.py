"""Plots, drawn without a screen."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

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
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    _name_points(axes, [(m.connective, x, y) for m, x, y in points])
    with staged(path) as draft:
        figure.savefig(draft, dpi=130)


def _name_points(axes: Axes, points: Sequence[tuple[str, float, float]]) -> None:
    """Put each name on the side of its point where it covers least."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    centres = axes.transData.transform([(x, y) for _, x, y in points])
    taken = [Bbox([centre - 4, centre + 4]) for centre in centres]
    for name, x, y in points:
        options = [
            axes.annotate(name, (x, y), (dx, dy), textcoords="offset points", ha=side, va="center")
            for dy in (0, 9, -9)
            for dx, side in ((6, "left"), (-6, "right"))
        ]
        for option in options:
            option.set(parse_math=False, fontsize=9)
        best = min(options, key=lambda option: option.get_window_extent().count_overlaps(taken))
        taken.append(best.get_window_extent())
        for option in options:
            option.set_visible(option is best)
