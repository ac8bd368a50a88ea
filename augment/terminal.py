"""How commands speak: results on stdout, everything else on stderr."""

import sys
from collections.abc import Callable, Iterable, Sized
from typing import Annotated, TypeVar

import msgspec
import typer
from rich import box
from rich.console import Console
from rich.table import Table

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print one JSON value instead.")]

# Markup and emoji codes are off: names and corpus text are printed as they are.
out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def emit(result: T, as_json: bool, show: Callable[[T], None]) -> None:
    """Print a command's result: as JSON, or for people through `show`."""
    if as_json:
        sys.stdout.write(msgspec.json.encode(result, enc_hook=str).decode() + "\n")
    else:
        show(result)


def say(text: str = "") -> None:
    out.print(text, soft_wrap=True)


def warn(text: str) -> None:
    err.print(text, style="yellow", soft_wrap=True)


def table(
    header: Iterable[str], rows: Iterable[Iterable[object]], *, text_columns: int = 1
) -> None:
    """Print rows whose first `text_columns` cells are words and whose others are figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        grid.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        grid.add_row(*(f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row))
    out.print(grid)
    out.print()


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """A `discourse.progress.Track` that draws a bar, or in a log a line for every tenth."""
    from rich import progress

    if total is None and isinstance(items, Sized):
        total = len(items)
    if err.is_terminal:
        yield from progress.track(items, description, total, console=err, transient=True)
        return
    err.print(f"{description}…", soft_wrap=True)
    for done, item in enumerate(items, 1):
        yield item
        if total and total >= 100 and done * 10 // total > (done - 1) * 10 // total:
            err.print(f"{description}: {done:,} of {total:,}", soft_wrap=True)
