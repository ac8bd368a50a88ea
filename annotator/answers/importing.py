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

from augment.annotator.answers import labels, outside, tallies
from augment.annotator.answers.outside import Meaning, Said
from augment.annotator.queue import intake
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.database import Database
from augment.annotator.store.tables import SKIP, Assignment, Label, Origin, Pair, User, now
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent

BREATHER = 0.1
"""Seconds between transactions. SQLite's waiting writers try that often, and would miss a turn."""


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
    meaning: Meaning
    comment: str
    at: datetime

    def holds(self, said: Said) -> bool:
        return self.meaning == said.meaning and said.comment in ("", self.comment)

    def follows(self, said: Said) -> bool:
        """A spreadsheet drops the fractions of a second, which must not make a row look older."""
        if said.at is None:
            return False
        return said.at < (self.at if said.at.microsecond else self.at.replace(microsecond=0))


def check(session: Session, said: Sequence[Said]) -> None:
    """Refuse unknown items, and names that would be both a person's and a model's."""
    keys = intake.keys(session)
    if strangers := [label for label in said if label.item not in keys]:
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
    for label in said:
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
    said: Sequence[Said],
    rules: Rules,
    *,
    overwrite: bool = False,
    track: Track = silent,
) -> Imported:
    """Store labels that have passed `check`. With `overwrite`, outdated ones stand too."""
    with database.reading() as session:
        ids = dict(session.execute(select(Pair.key, Pair.id)).all())
    with database.writing() as session:
        kinds = {label.annotator: label.by_model for label in said}
        users = {name: outside.account(session, name, is_model=kinds[name]) for name in kinds}
    in_order = sorted(said, key=lambda label: ids[label.item])
    counts: Counter[str] = Counter()
    for start in track(range(0, len(said), tallies.AT_ONCE), "Importing"):
        some = in_order[start : start + tallies.AT_ONCE]
        placed = {(ids[label.item], users[label.annotator].id): label for label in some}
        with database.writing() as session:
            counts += _store(session, placed, rules, overwrite)
        time.sleep(BREATHER if len(some) == tallies.AT_ONCE else 0)
    with database.writing() as session:
        intake.close_ranks(session)
    return Imported(
        len(said),
        **{fate: counts[fate] for fate in ("added", "changed", "unchanged", "outdated")},
        people=sorted(name for name, user in users.items() if not user.is_model),
        models=sorted(name for name, user in users.items() if user.is_model),
    )


def _store(
    session: Session, said: dict[tuple[int, int], Said], rules: Rules, overwrite: bool
) -> Counter[str]:
    """`said` is by the ids of pair and annotator."""
    pairs = {pair for pair, _ in said}
    history: dict[tuple[int, int], list[_Stored]] = defaultdict(list)
    fields = (Label.choice, Label.direction, Label.second, Label.comment, Label.at)
    earlier = select(Label.pair_id, Label.user_id, *fields).where(Label.pair_id.in_(pairs))
    for pair, user, *meaning, comment, at in session.execute(earlier.order_by(Label.id)):
        history[pair, user].append(_Stored(Meaning._make(meaning), comment, at))
    fates = {place: _fate(label, history[place], overwrite) for place, label in said.items()}
    if new := {place: said[place] for place, f in fates.items() if f in ("added", "changed")}:
        for place in (p for p in new if history[p] and history[p][-1].meaning != new[p].meaning):
            labels.lapse_rulings(session, *place)
        _append(session, new)
        tallies.recount(session, {pair for pair, _ in new}, rules)
    return Counter(fates.values())


def _fate(said: Said, history: Sequence[_Stored], overwrite: bool) -> str:
    if all(stored.meaning.choice == SKIP for stored in history):
        return "added"
    if history[-1].holds(said):
        return "unchanged"
    is_outdated = history[-1].follows(said) or any(stored.holds(said) for stored in history)
    return "outdated" if is_outdated and not overwrite else "changed"


def _append(session: Session, said: dict[tuple[int, int], Said]) -> None:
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
        for (pair, user), label in said.items()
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
