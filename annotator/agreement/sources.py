"""People's labels, from the database."""

import pandas as pd
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair, User


def from_database(session: Session) -> pd.DataFrame:
    """The long table."""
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
    rows = session.connection().execute(labels.current(*columns.values())).all()
    return pd.DataFrame(rows, columns=list(columns))
