"""The long table, from anyone's file."""

import unicodedata
from pathlib import Path

import pandas as pd

from augment.discourse.errors import UserError
from augment.discourse.formats import table

MAX_CATEGORIES = 200


def from_file(path: Path) -> pd.DataFrame:
    """A blank label is a missing one. Annotators and labels are the same in any letter case."""
    answers: dict[tuple[str, str], tuple[str, str]] = {}
    spellings: dict[str, str] = {}
    for place, row in table.rows(path, "item", "annotator", "label"):
        if not row["label"]:
            continue
        if not (row["item"] and row["annotator"]):
            raise UserError(f"{place} has a label, but no item or no annotator. Fill it in.")
        label = spellings.setdefault(row["label"].casefold(), row["label"])
        if len(spellings) > MAX_CATEGORIES:
            raise UserError(
                f"{path} has over {MAX_CATEGORIES} different labels, which is the limit."
            )
        key = (unicodedata.normalize("NFKC", row["item"]), row["annotator"].casefold())
        earlier, earlier_place = answers.setdefault(key, (label, place))
        if earlier != label:
            raise UserError(
                f"{place}: {row['annotator']} gives item {row['item']} the label {label!r}, but "
                f"gave it {earlier!r} at {earlier_place}. Keep one of the two rows."
            )
    if not answers:
        raise UserError(f"{path} has a header but no labels.")
    rows = [(*key, label) for key, (label, _) in answers.items()]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])
