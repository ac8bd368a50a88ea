"""Which pairs a model is asked about, and keeping its answers."""

from collections import Counter
from collections.abc import Sequence
from heapq import nsmallest
from itertools import chain, zip_longest

from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator import guidelines
from augment.annotator.agreement import models
from augment.annotator.answers import imported, labels
from augment.annotator.answers.imported import ParsedLabel
from augment.annotator.llm import dialogue
from augment.annotator.llm.chat import Chat
from augment.annotator.queue import intake, leases
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.database import Database
from augment.annotator.store.tables import (
    SKIP,
    TRAINING,
    Assignment,
    Origin,
    Pair,
    State,
    Stream,
    User,
)
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, digest, draw

CHECKED = 100
"""How many of the pairs that people have labelled a model labels too, to be compared with them."""
PATIENCE = 20
"""After this many replies in a row that hold no answer, asking on would only waste requests."""


def pending(session: Session, name: str, rules: Rules) -> list[Relation]:
    """Gold and people's pairs alternately, then the queue, then those that it left unanswered."""
    if not session.scalar(select(Pair.id).limit(1)):
        raise UserError("No pairs have been queued yet. Add some with `augment extract`.")
    if (user := people.named(session, name)) and not user.is_model:
        raise UserError(f"{name!r} is a person's name here. Serve the model under another.")
    if user and user.excluded:
        raise UserError(f"{name!r} is excluded. Undo that first, with `augment labels include`.")
    checks = select(Pair).where(models.is_check(session))
    gold = session.scalars(checks.filter_by(stream=Stream.GOLD).order_by(Pair.position))
    labelled = session.scalars(checks.where(Pair.stream != Stream.GOLD))
    drawn = nsmallest(CHECKED, labelled, key=lambda pair: draw(pair.key, "check"))
    queue = (p for p in intake.upcoming(session, rules) if p.stream in TRAINING and not p.answers)
    theirs = select(Assignment.pair_id, Assignment.state).join(User).where(User.name == name)
    states = dict(session.execute(theirs).all())
    pairs = filter(None, chain(*zip_longest(gold, drawn), queue))
    unanswered = (pair for pair in pairs if states.get(pair.id) != State.BY_MODEL)
    return [pair.relation for pair in sorted(unanswered, key=lambda pair: pair.id in states)]


def ask(
    database: Database, chat: Chat, pairs: Sequence[Relation], rules: Rules, track: Track = silent
) -> Counter[str]:
    """Keep each answer as it arrives. Counts the pairs `labelled`, `skipped` and `unreadable`."""
    name, in_a_row = imported.name_of(chat.model, model=True), 0
    counts: Counter[str] = Counter()
    try:
        for pair in track(pairs, "Asking"):
            with database.reading() as session:  # They may be edited while it works.
                text = guidelines.as_text(session, rules.labels)
            reply = chat.reply(dialogue.instructions(text, rules.labels), dialogue.question(pair))
            meaning = dialogue.meaning(reply, rules.labels)
            with database.writing() as session:
                counts[_keep(session, name, pair.id, meaning, rules)] += 1
            if (in_a_row := 0 if meaning else in_a_row + 1) == PATIENCE:
                raise UserError(
                    f"{PATIENCE} replies in a row held no answer. The last was "
                    f"{chat.quoted(reply) if reply else 'empty or cut off'}. Try a larger model."
                )
    except UserError as error:
        if not counts["labelled"]:
            raise
        kept = f"{counts['labelled']:,} new labels are kept, and the same command carries on."
        raise UserError(f"{error} {kept}") from None
    finally:
        if counts["labelled"]:
            with database.writing() as session:
                intake.renumber(session)
    return counts


def _keep(session: Session, name: str, key: str, meaning: ParsedLabel | None, rules: Rules) -> str:
    pair = labels.pair_with(session, key)
    assignment = leases.assign(session, pair, imported.account(session, name, is_model=True))
    if meaning and meaning.choice != SKIP:
        answer = labels.Answer(token=digest(name, key), pair=key, **meaning._asdict())
        labels.record(session, assignment, answer, rules, Origin.MODEL)
        return "labelled"
    if assignment.label is None:  # Another run may have had an answer meanwhile.
        leases.move(session, assignment, State.SKIPPED)
    return "skipped" if meaning else "unreadable"
