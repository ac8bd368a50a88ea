"""Every label that stands, as a table that `augment agreement --from` also reads."""

from typing import TextIO

import msgspec
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair, User
from augment.discourse.formats import table
from augment.discourse.relation import Relation

COLUMNS = {
    "item": Pair.key,
    "annotator": User.name,
    "label": Label.choice,
    "direction": Label.direction,
    "second": Label.second,
    "comment": Label.comment,
    "hinted": Label.hinted,
    "stream": Pair.stream,
    "origin": Label.origin,
    "seconds": Label.seconds,
    "at": Label.at,
}
TEXT = ("document", "arg1", "connective", "arg2")


def write_csv(session: Session, file: TextIO) -> None:
    query = labels.standing(*COLUMNS.values(), Pair.content).order_by(Pair.id, User.name)
    rows = (
        [*cells, *(getattr(relation, field) for field in TEXT)]
        for *cells, content in session.execute(query.execution_options(yield_per=5000))
        for relation in [msgspec.json.decode(content, type=Relation)]
    )
    table.write(file, [*COLUMNS, *TEXT], rows)
