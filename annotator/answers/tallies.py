"""The counts that are kept on pairs, after many answers have changed at once."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from augment.annotator.answers import labels
from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store.tables import PEOPLE, Assignment, Label, Pair, Ruling

AT_ONCE = 5000


def recount(session: Session, pairs: Collection[int], rules: Rules) -> None:
    """What `leases.move` and `labels.settle` do for one answer, for these pairs' ids."""
    ids = sorted(pairs)
    for some in (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE)):
        taken, choices = dict.fromkeys(some, 0), defaultdict(list)
        places = select(Assignment.pair_id, Assignment.state, Label.choice).outerjoin(Label)
        for pair, state, choice in session.execute(places.where(Assignment.pair_id.in_(some))):
            taken[pair] += state in leases.HOLDING
            if state in PEOPLE:
                choices[pair].append(choice)
        newest_first = session.execute(labels.RULINGS.where(Ruling.pair_id.in_(some))).all()
        rulings = {pair: choice for choice, _, pair in reversed(newest_first)}
        counts = [
            {
                "id": pair,
                "taken": taken[pair],
                "answers": len(choices[pair]),
                "outcome": labels.outcome(choices[pair], rulings.get(pair)),
            }
            for pair in some
        ]
        session.execute(update(Pair), counts)
    labels.note_finished(session, rules)
