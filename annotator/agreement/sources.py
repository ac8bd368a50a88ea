"""The long table, from the database or from anyone's file."""

import unicodedata
from pathlib import Path

import pandas as pd
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair, Stream, User
from augment.discourse.errors import UserError
from augment.discourse.formats import table

MAX_CATEGORIES = 200


def from_database(session: Session) -> pd.DataFrame:
    columns = {
        "item": Pair.id,
        "annotator": User.name,
        "label": Label.choice,
        "hinted": Label.hinted,
        "origin": Label.origin,
        "stream": Pair.stream,
        "at": Label.at,
    }
    rows = session.connection().execute(labels.standing(*columns.values())).all()
    return pd.DataFrame(rows, columns=list(columns))


def random_slice(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of `from_database` whose pairs were served at random."""
    return rows[rows["stream"] == Stream.RANDOM]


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
