"""People's labels, from a table with one a row or one column a person, or from a tool's export."""

import json
import logging
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.files import read_text
from augment.discourse.formats import jsonl, table

# Each column's names, best first. The last ones are Amazon Mechanical Turk's.
ITEM = (
    *("item", "item_id", "itemid", "key", "pair", "pair_id", "id", "task", "task_id", "unit"),
    *("input.item", "input.key", "input.id", "hitid"),
)
ANNOTATOR = ("annotator", "annotator_id", "rater", "coder", "worker", "worker_id", "workerid")
LABEL = ("label", "choice", "sense", "relation", "category", "annotation", "answer")
MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "null")
MARKS = ("-", "–", "—", ".", "*", "?")
"""These stand for a missing label too, except in a file whose labels are signs, such as + and -."""

_REMARK = re.compile(
    r"(?<![a-z])(?:comment|note|feedback|confidence)s?(?![a-z])|^(?:lead_time|annotation_id)$|_at$"
)
_NOBODY = re.compile(
    r"(?:arg|sent|sentence|text)_?\d?|doc|document|connective|before|after|context|split|genre"
    r"|batch|round|date|row|index|unnamed.*|(?:gold|majority|final|consensus|adjudicat|agree).*|"
)
_SEPARATOR = re.compile(r"[#;,|/\n]|\s[+&]\s")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
_WANTED = "these columns: item, annotator, label. Or with item, and one column a person"

Rows = list[tuple[str, table.Row]]


class Given(NamedTuple):
    place: str
    item: str
    annotator: str
    label: str
    """As it was written. `parts` takes several apart."""
    cells: table.Row
    """The whole row by `table.column` name, if it is this label's alone. Otherwise empty."""


def read(path: Path) -> Iterator[Given]:
    """Every label in the file, in its order. Missing ones are left out, and repeats are not."""
    found = [
        Given(place, _cleaned(item), _cleaned(annotator), _cleaned(label), cells)
        for place, item, annotator, label, cells in _labels(path)
    ]
    found = [given for given in found if given.label.casefold() not in MISSING]
    if all(given.label in MARKS or any(map(str.isalnum, given.label)) for given in found):
        found = [given for given in found if given.label not in MARKS]
    if not found:
        raise UserError(f"{path} has a header but no labels.")
    for given in found:
        if not (given.item and given.annotator):
            raise UserError(f"{given.place} has a label, but no item or no annotator. Fill it in.")
    yield from found


def parts(label: str) -> list[str]:
    """The one or more labels in `Cause`, `Cause#Manner` or `Cause; Manner`."""
    return [part for part in map(str.strip, _SEPARATOR.split(label)) if part] or [label]


def cell(given: Given, name: str) -> str:
    """Another cell of the label's row. Empty if there is none, or it is marked as missing."""
    text = given.cells.get(name, "").strip()
    return "" if text.casefold() in MISSING else table.unguarded(text)


def meaning(label: str) -> frozenset[str]:
    """Equal for labels that differ only in letter case, in order or in how a sense is spelled."""
    names = (re.sub(r"[\s_]+", "-", part.casefold().removesuffix(".")) for part in parts(label))
    return frozenset(senses.find(name) or name for name in names)


def _labels(path: Path) -> Iterator[Given]:
    if path.suffix.lower() in jsonl.SUFFIXES:
        yield from _long(path, _json_rows(path))
        return
    header = table.Header(lambda names: _is_long(names) or _is_wide(names), _WANTED)
    sheets = [(sheet, list(sheet.rows())) for sheet in table.tables(path, header)]
    # A workbook's other sheets, such as a list of the items, can look like one column a person.
    if long := [rows for sheet, rows in sheets if _is_long(sheet.columns)]:
        yield from (given for rows in long for given in _long(path, rows))
    elif wide := [given for sheet, rows in sheets for given in _wide(sheet, rows)]:
        yield from wide
    elif any(rows for _, rows in sheets):
        raise UserError(f"No column of {path} holds labels. It needs a header row with {_WANTED}.")


def _first(names: Iterable[str], columns: Iterable[str]) -> str | None:
    present = set(columns)
    return next((name for name in names if name in present), None)


def _is_long(columns: Sequence[str]) -> bool:
    labelled = _first((*LABEL, "annotation_id", "assignmentid"), columns)
    return bool(_first(ITEM, columns) and _first(ANNOTATOR, columns) and labelled)


def _is_wide(columns: Sequence[str]) -> bool:
    """pandas and R leave the column of row names without a title."""
    itemised = _first(ITEM, columns) or (len(columns) > 2 and not columns[0] and all(columns[1:]))
    return bool(itemised) and len(columns) > 1 and not _first((*ANNOTATOR, "label"), columns)


def _long(path: Path, rows: Rows) -> Iterator[Given]:
    columns = list(dict.fromkeys(name for _, row in rows for name in row))
    if not rows:
        return
    item, annotator = _first(ITEM, columns), _first(ANNOTATOR, columns)
    if not (item and annotator and _is_long(columns)):
        raise UserError(f"{path} is not a Label Studio export, nor has it item, annotator, label.")
    if "assignmentid" in columns and "label" not in columns:
        rows = [(p, row) for p, row in rows if row.get("assignmentstatus") != "Rejected"]
        options = _turk_answers(columns, rows)
    elif "annotation_id" in columns:
        options = _studio_answers([c for c in columns if c not in (annotator, "id")], rows, item)
    else:
        options = [_first(LABEL, columns) or ""]
    ticked = all(row.get(c, "").lower() in ("true", "false") for _, row in rows for c in options)
    if len(options) != 1 and not (options and ticked):
        raise UserError(
            f"{path} does not show which column holds the labels: "
            f"{', '.join(options or columns)}. Keep just that one, and name it label."
        )
    for place, row in rows:
        if len(options) == 1:
            label = row.get(options[0], "")
        else:  # One box a label, as in Answer.cause.on or Answer.sense.cause.
            boxes = (c.removesuffix(".on") for c in options if row[c].lower() == "true")
            label = "; ".join(senses.short(box).replace("_", "-") for box in boxes)
        yield Given(place, row.get(item, ""), row.get(annotator, ""), label, row)


def _turk_answers(columns: list[str], rows: Rows) -> list[str]:
    answers = [c for c in columns if c.startswith("answer.") and not _REMARK.search(c)]
    answers = [c for c in answers if any(row[c] for _, row in rows)]
    return [c for c in answers if senses.short(c) in LABEL] or answers


def _studio_answers(columns: list[str], rows: Rows, item: str) -> list[str]:
    """Label Studio puts a task's data beside its answers. Only answers differ within a task."""
    if "choice" in columns:
        return ["choice"]
    seen = defaultdict(set)
    for _, row in rows:
        for name in columns:
            seen[name, row.get(item)].add(row.get(name, ""))
    varying = {name for (name, _), cells in seen.items() if len(cells) > 1}
    answers = [c for c in columns if c in varying and not _REMARK.search(c)]
    return [c for c in answers or columns if c in LABEL] or answers


def _wide(sheet: table.Table, rows: Rows) -> Iterator[Given]:
    """A column is a person's if its cells are senses, or labels that other columns have too."""
    item = _first(ITEM, sheet.columns) or ""
    titles = dict(zip(sheet.columns, sheet.titles, strict=True))
    used = {
        name: [
            part
            for cell in (_cleaned(row[name]) for _, row in rows)
            if cell.casefold() not in MISSING + MARKS
            for part in meaning(cell)
        ]
        for name in titles
        if name not in ITEM and not (_NOBODY.fullmatch(name) or _REMARK.search(name))
    }
    distinct = {name: set(cells) for name, cells in used.items()}
    people = []
    for name, cells in used.items():
        known = set(senses.ALL).union(*(c for other, c in distinct.items() if other != name))
        shared = sum(cell in known for cell in cells)
        if 2 * shared >= len(cells) > 0:
            people.append(name)
        elif shared:
            raise UserError(
                f"{sheet.place}: few cells under {titles[name]!r} are labels that others gave. "
                "If it is not a person's column, remove it. If it is, give one label a row."
            )
    if people and (others := [titles[name] for name in used if used[name] and name not in people]):
        logging.getLogger(__name__).warning("Left out, as nobody's labels: %s", ", ".join(others))
    for place, row in rows:
        yield from (Given(place, row[item], titles[name], row[name], {}) for name in people)


def _json_rows(path: Path) -> Rows:
    """Label Studio's JSON and JSON-MIN exports, or any objects, as its CSV export has them."""
    records: Iterable[tuple[str, Any]] = jsonl.records(path)
    try:
        if (text := read_text(path)).lstrip().startswith("["):
            records = [(f"{path}, entry {n}", task) for n, task in enumerate(json.loads(text), 1)]
        return [
            (place, {table.column(key): _cell(value) for key, value in row.items()})
            for place, record in records
            for row in (_annotations(record) if "annotations" in record else [record])
        ]
    except (ValueError, RecursionError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"{path} is not a whole export of labels ({error}). Export again."
        ) from None


def _annotations(task: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for annotation in (a for a in task["annotations"] if not a.get("was_cancelled")):
        person = annotation["completed_by"]
        yield {
            "id": task.get("id"),
            **{k: v for k, v in task.get("data", {}).items() if table.column(k) not in LABEL},
            **{r["from_name"]: r["value"] for r in annotation["result"] if "from_name" in r},
            "annotation_id": annotation.get("id"),
            "annotator": person.get("email") or person["id"] if type(person) is dict else person,
        }


def _cell(value: object) -> str:
    """JSON as text: `{"choices": ["a", "b"]}` and `{"a": true, "b": true}` are both `a; b`."""
    if isinstance(value, dict):
        value = [key if v is True else v for key, v in value.items() if v is not False]
    if isinstance(value, list):
        return "; ".join(filter(None, map(_cell, value)))
    return "" if value is None else str(value)


def _cleaned(cell: str) -> str:
    """Without the differences that come from the program that saved it."""
    cell = unicodedata.normalize("NFKC", cell).strip()
    if cell.startswith(("[", "{")):
        try:
            cell = _cell(json.loads(cell if '"' in cell else cell.replace("'", '"')))
        except (ValueError, RecursionError):
            return cell
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(cell)) else table.unguarded(cell)
