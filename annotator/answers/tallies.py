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
    """What `leases.move` and `labels.update_counts` do for one answer, for these pairs' ids."""
    ids = sorted(pairs)
    for some in (ids[start : start + AT_ONCE] for start in range(0, len(ids), AT_ONCE)):
        taken, choices = dict.fromkeys(some, 0), defaultdict(list)
        places = select(Assignment.pair_id, Assignment.state, Label.choice, Label.bounds)
        places = places.outerjoin(Label).where(Assignment.pair_id.in_(some))
        for pair, state, choice, bounds in session.execute(places):
            taken[pair] += state in leases.HOLDING
            if state in PEOPLE:
                choices[pair].append((choice, bounds))
        newest_first = session.execute(labels.RULINGS.where(Ruling.pair_id.in_(some))).all()
        rulings = {ruling.pair_id: ruling.choice for ruling, _ in reversed(newest_first)}
        crowds = set(session.scalars(select(Pair.id).where(Pair.id.in_(some), Pair.crowd_size > 0)))
        counts = [
            {
                "id": pair,
                "taken": taken[pair],
                "answers": len(choices[pair]),
                "outcome": labels.outcome(
                    choices[pair], rulings.get(pair), by_crowd=pair in crowds
                ),
            }
            for pair in some
        ]
        session.execute(update(Pair), counts)
    labels.record_overlap_met(session, rules)
