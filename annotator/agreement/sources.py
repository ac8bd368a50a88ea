"""People's labels, from the database."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import func
from sqlalchemy.orm import Session

from augment.annotator.agreement.alpha import Votes
from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair, Stream, User

if TYPE_CHECKING:
    import pandas as pd


def from_database(session: Session) -> "pd.DataFrame":
    """The long table."""
    import pandas as pd

    columns = {
        "item": Pair.id,
        "annotator": User.name,
        "label": Label.choice,
        "hinted": Label.hinted,
        "origin": Label.origin,
        "stream": Pair.stream,
        "seconds": Label.seconds,
        "at": Label.at,
    }
    rows = session.connection().execute(labels.standing(*columns.values())).all()
    return pd.DataFrame(rows, columns=list(columns))


def votes(session: Session, streams: Sequence[Stream]) -> Votes:
    """All that alpha needs, in a small part of the table's time and memory."""
    given = labels.standing(func.aggregate_strings(Label.choice, " "), streams=streams)
    return Votes.of_items(map(str.split, session.scalars(given.group_by(Pair.id))))
