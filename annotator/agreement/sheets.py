"""The long table, from anyone's file."""

import logging
from pathlib import Path

import pandas as pd

from augment.annotator.answers import imported
from augment.discourse.errors import UserError
from augment.discourse.formats import labels

MAX_CATEGORIES = 200


def from_file(path: Path) -> pd.DataFrame:
    """Annotators are the same in any letter case. A label keeps the first spelling it had."""
    answers: dict[tuple[str, str], tuple[str, str]] = {}
    spellings: dict[frozenset[str], str] = {}
    found = list(labels.read(path))
    by_people = [row for row in found if not imported.is_by_model(row)]
    if not by_people:
        raise UserError(f"{path} holds only models' labels. To compare those, remove `origin`.")
    if left_out := len(found) - len(by_people):
        logging.getLogger(__name__).warning(f"Left out, as their origin is a model: {left_out:,}")
    for place, item, annotator, given, _ in by_people:
        label = spellings.setdefault(labels.meaning(given), given)
        if len(spellings) > MAX_CATEGORIES:
            raise UserError(
                f"{path} has over {MAX_CATEGORIES} different labels, which is the limit."
            )
        earlier, earlier_place = answers.setdefault((item, annotator.casefold()), (label, place))
        if earlier != label:
            raise UserError(
                f"{place}: {annotator} gives item {item} the label {label!r}, but "
                f"gave it {earlier!r} at {earlier_place}. Keep one of the two rows."
            )
    rows = [(*key, label) for key, (label, _) in answers.items()]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])
