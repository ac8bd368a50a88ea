"""Storing labels that were given elsewhere.

Everything is checked first. Then they are written a few thousand at a time, so that nobody who is
labelling has to wait. An import that is stopped is finished by repeating it.
"""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import func, insert, select, update
from sqlalchemy.orm import Session

from augment.annotator.answers import imported, labels, tallies
from augment.annotator.answers.imported import ImportedLabel, ParsedLabel
from augment.annotator.queue import intake
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.database import Database
from augment.annotator.store.tables import SKIP, Assignment, Label, Origin, Pair, User, now
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent

BREATHER = 0.1
"""Seconds between transactions. SQLite's waiting writers try for the lock only that often."""


class Imported(msgspec.Struct, frozen=True):
    labels: int
    """How many the file holds: the sum of the next four."""
    added: int
    changed: int
    """These replace an answer by the same annotator, which stays in the history."""
    unchanged: int
    outdated: int
    """Left out, because their annotator has answered otherwise since."""
    people: list[str]
    models: list[str]


class _Stored(NamedTuple):
    meaning: ParsedLabel
    comment: str
    at: datetime

    def holds(self, incoming: ImportedLabel) -> bool:
        return self.meaning == incoming.meaning and incoming.comment in ("", self.comment)

    def follows(self, incoming: ImportedLabel) -> bool:
        """A spreadsheet drops the fractions of a second, which must not make a row look older."""
        if incoming.at is None:
            return False
        return incoming.at < (
            self.at if incoming.at.microsecond else self.at.replace(microsecond=0)
        )


def check(session: Session, incoming: Sequence[ImportedLabel]) -> None:
    """Refuse unknown items, and names that would be both a person's and a model's."""
    keys = intake.keys(session)
    if strangers := [label for label in incoming if label.item not in keys]:
        others = len({label.item for label in strangers}) - 1
        raise UserError(
            f"{strangers[0].place}: no pair has the id {strangers[0].item!r}"
            + (f", nor are {others:,} other items known" if others else "")
            + ". Queue the pairs first, with `augment extract --source pairs`."
        )
    kinds = {user.name: user.is_model for user in people.everyone(session)}
    # The demo's stand-ins for people have accounts, and their labels stay marked as simulated.
    simulated = select(User.name).join(Label).where(Label.origin == Origin.SIMULATED)
    stand_ins = set(session.scalars(simulated.distinct()))
    for label in incoming:
        if label.origin == Origin.SIMULATED and label.annotator in stand_ins:
            continue
        if kinds.setdefault(label.annotator, label.by_model) != label.by_model:
            cause = (
                "is a person, and this label is not a person's. Give the model a name of its own."
                if label.by_model
                else "is a model. Import its labels with --model, or give the person another name."
            )
            raise UserError(f"{label.place}: {label.annotator!r} {cause}")


def store(
    database: Database,
    incoming: Sequence[ImportedLabel],
    rules: Rules,
    *,
    overwrite: bool = False,
    track: Track = silent,
) -> Imported:
    """Store labels that have passed `check`. With `overwrite`, outdated ones stand too."""
    with database.reading() as session:
        ids = dict(session.execute(select(Pair.key, Pair.id)).all())
    with database.writing() as session:
        kinds = {label.annotator: label.by_model for label in incoming}
        users = {name: imported.account(session, name, is_model=kinds[name]) for name in kinds}
    in_order = sorted(incoming, key=lambda label: ids[label.item])
    counts: Counter[str] = Counter()
    for start in track(range(0, len(incoming), tallies.AT_ONCE), "Importing"):
        some = in_order[start : start + tallies.AT_ONCE]
        placed = {(ids[label.item], users[label.annotator].id): label for label in some}
        with database.writing() as session:
            counts += _store(session, placed, rules, overwrite)
        time.sleep(BREATHER if len(some) == tallies.AT_ONCE else 0)
    with database.writing() as session:
        intake.renumber(session)
    return Imported(
        len(incoming),
        **{status: counts[status] for status in ("added", "changed", "unchanged", "outdated")},
        people=sorted(name for name, user in users.items() if not user.is_model),
        models=sorted(name for name, user in users.items() if user.is_model),
    )


def _store(
    session: Session, incoming: dict[tuple[int, int], ImportedLabel], rules: Rules, overwrite: bool
) -> Counter[str]:
    """`incoming` is by the ids of pair and annotator."""
    pairs = {pair for pair, _ in incoming}
    history: dict[tuple[int, int], list[_Stored]] = defaultdict(list)
    fields = (Label.choice, Label.direction, Label.second, Label.comment, Label.at)
    earlier = select(Label.pair_id, Label.user_id, *fields).where(Label.pair_id.in_(pairs))
    for pair, user, *meaning, comment, at in session.execute(earlier.order_by(Label.id)):
        history[pair, user].append(_Stored(ParsedLabel._make(meaning), comment, at))
    statuses = {
        place: _import_status(label, history[place], overwrite) for place, label in incoming.items()
    }
    if new := {
        place: incoming[place] for place, f in statuses.items() if f in ("added", "changed")
    }:
        for place in (p for p in new if history[p] and history[p][-1].meaning != new[p].meaning):
            labels.lapse_rulings(session, *place)
        _append(session, new)
        tallies.recount(session, {pair for pair, _ in new}, rules)
    return Counter(statuses.values())


def _import_status(incoming: ImportedLabel, history: Sequence[_Stored], overwrite: bool) -> str:
    if all(stored.meaning.choice == SKIP for stored in history):
        return "added"
    if history[-1].holds(incoming):
        return "unchanged"
    is_outdated = history[-1].follows(incoming) or any(stored.holds(incoming) for stored in history)
    return "outdated" if is_outdated and not overwrite else "changed"


def _append(session: Session, incoming: dict[tuple[int, int], ImportedLabel]) -> None:
    """Add the labels, and make each the one that stands."""
    last, token, arrived = session.scalar(select(func.max(Label.id))), secrets.token_hex(8), now()
    rows = [
        {
            **label.meaning._asdict(),
            "token": f"{token}-{pair}-{user}",
            "pair_id": pair,
            "user_id": user,
            "comment": label.comment,
            "hinted": label.hinted,
            "seconds": None if label.by_model else label.seconds,  # They set the team's pace.
            "origin": label.origin,
            "at": min(label.at or arrived, arrived),
        }
        for (pair, user), label in incoming.items()
    ]
    session.connection().execute(insert(Label), rows)
    states = {user.id: labels.state_of_answers(user) for user in people.everyone(session)}
    appended = (
        select(Label.id, Label.pair_id, Label.user_id, Assignment.state)
        .outerjoin(
            Assignment,
            (Assignment.pair_id == Label.pair_id) & (Assignment.user_id == Label.user_id),
        )
        .where(Label.id > (last or 0))
    )
    new: list[dict[str, Any]] = []
    old: list[dict[str, Any]] = []
    for number, pair, user, state in session.execute(appended).all():
        stands = {"label_id": number, "state": states[user], "expires": None}
        (old if state else new).append({"pair_id": pair, "user_id": user, **stands})
    if new:
        session.connection().execute(insert(Assignment), new)
    session.execute(update(Assignment), old)
