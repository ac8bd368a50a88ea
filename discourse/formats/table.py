"""Tables as people save them: any usual separator, any letter case, titles above the header."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TextIO

from augment.discourse.errors import UserError
from augment.discourse.files import open_text

MAX_CELL = 2_000_000
HEADER_WITHIN = 30
SEPARATORS = "\t,;|"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

Row = dict[str, str]


def rows(
    path: Path, *required: str, quoted: bool = True, whole: bool = False
) -> Iterator[tuple[str, Row]]:
    with open_text(path) as file:
        yield from parse(file, str(path), required, quoted=quoted, whole=whole)


def parse(
    file: TextIO, name: str, required: Sequence[str], *, quoted: bool = True, whole: bool = False
) -> Iterator[tuple[str, Row]]:
    """Yield `name:line` and the cells by lower-case column name, for each row that has any.

    `required` are patterns for the columns that mark the header. With `quoted` off, a
    tab-separated file's quotation marks are ordinary text. With `whole`, no row may stop early.
    """
    csv.field_size_limit(MAX_CELL)
    above, separator, header = _header(file, name, required)
    plain = separator == "\t" and not quoted
    reader = csv.reader(
        file,
        delimiter=separator,
        quoting=csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    while True:
        place = f"{name}:{above + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            raise UserError(
                f"{place} cannot be read ({error}). Look for a quotation mark that is never "
                f"closed, a file cut short, or a cell over the limit of {MAX_CELL:,} characters."
            ) from None
        if cells is None:
            return
        if not "".join(cells).strip() or _names(cells) == header:
            continue
        if "".join(cells[len(header) :]).strip():
            raise UserError(
                f"{place} has {len(cells)} cells under a header of {len(header)}. "
                f"Put quotation marks around text that holds {separator!r}."
            )
        if whole and len(cells) < len(header):
            raise UserError(
                f"{place} has {len(cells)} cells under a header of {len(header)}. "
                "The file may be cut short: copy or download it again."
            )
        cells += [""] * (len(header) - len(cells))
        yield place, dict(zip(header, map(str.strip, cells), strict=False))


def write(file: TextIO, header: Sequence[str], records: Iterable[Iterable[object]]) -> None:
    """CSV in which no text can run as a formula when a spreadsheet opens it."""
    writer = csv.writer(file)
    writer.writerow(header)
    writer.writerows(
        [f"'{c}" if isinstance(c, str) and c.startswith(FORMULA_STARTS) else c for c in record]
        for record in records
    )


def _header(file: TextIO, name: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    lines = islice(iter(lambda: file.readline(20_000), ""), HEADER_WITHIN)
    first = ""
    for number, line in enumerate(lines, 1):
        first = first or line.strip()
        for separator in sorted(SEPARATORS, key=line.count, reverse=True):
            header = _names(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))
            found = [[c for c in header if re.fullmatch(pattern, c)] for pattern in required]
            if all(found):
                if twice := [c for columns in found for c in columns if header.count(c) > 1]:
                    raise UserError(f"{name}:{number} has two columns named {twice[0]!r}.")
                return number, separator, header
    wanted = ", ".join(pattern.replace("|", " or ") for pattern in required)
    seen = f"starts with {first[:60]!r}" if first else "is empty"
    raise UserError(f"{name} {seen}. It needs a header row with these columns: {wanted}.")


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[ -]", "_", cell.strip().lower()) for cell in cells]
