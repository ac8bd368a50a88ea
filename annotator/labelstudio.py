"""Label Studio as a second front end: pairs go out as tasks, and annotations come back as labels.

Both directions compare the two sides' whole state and make up the difference, so either can be
repeated or cut off at any point.
"""

import os
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

from msgspec.structs import replace
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from augment.annotator.answers import keys, labels
from augment.annotator.queue import leases
from augment.annotator.settings import Rules
from augment.annotator.store import people
from augment.annotator.store.database import Database
from augment.annotator.store.tables import (
    REAL,
    SKIP,
    WITHDRAWN,
    Assignment,
    Fact,
    Label,
    Pair,
    Stream,
)
from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import digest

ORIGIN = "labelstudio"
BATCH = 500

_IN_ORDER = select(Pair).order_by(Pair.stream != Stream.RANDOM, Pair.position)
_HANDED_OVER = _IN_ORDER.where(Pair.external_task.is_not(None))


def push(
    database: Database, rules: Rules, title: str, limit: int | None = None, track: Track = silent
) -> dict[str, int]:
    """Send the pairs that nobody has started on, or the next `limit` of them."""
    with _client() as client:
        project = _project(client, database, rules, title)
        there = {task.data.get("key"): task.id for task in _tasks(client, project)}
        with database.writing() as session:
            free = _IN_ORDER.where(Pair.stream.in_(REAL)).filter_by(taken=0, external_task=None)
            # They leave our queue before they are sent, so that no pair is ever in both.
            for pair in session.scalars(free.limit(limit)).all():
                pair.external_task = 0
            missing = []
            for pair in session.scalars(_HANDED_OVER).all():
                if pair.key in there:
                    pair.external_task = there[pair.key]
                elif pair.answers < rules.settings.overlap:
                    missing.append(pair)
        for start in track(range(0, len(missing), BATCH), "Sending pairs"):
            batch = missing[start : start + BATCH]
            tasks = [{"data": _task(pair, rules)} for pair in batch]
            ids = client.projects.import_tasks(
                project, request=tasks, return_task_ids=True
            ).task_ids
            with database.writing() as session:
                sent = [{"id": p.id, "external_task": i} for p, i in zip(batch, ids, strict=True)]
                session.execute(update(Pair), sent)
    return {"project": project, "sent": len(missing), "already_there": len(there)}


def pull(database: Database, rules: Rules, track: Track = silent) -> dict[str, Any]:
    """Bring in new and edited annotations and skips, and withdraw the deleted ones."""
    with _client() as client:
        project = _linked(client, database)
        if project is None:
            raise UserError("Nothing has been sent yet. Run `augment labelstudio push` first.")
        emails = {user.id: user.email for user in client.users.list()}
        annotations: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for task in track(_tasks(client, project), "Reading tasks"):
            annotations[task.data.get("key")] += task.annotations
    counts = Counter({"new": 0, "changed": 0, "withdrawn": 0})
    unusable = []
    with database.writing() as session:
        for pair in session.scalars(_HANDED_OVER).all():
            # A task that is gone says nothing against its labels, so those stay as they are.
            if pair.key not in annotations:
                continue
            answers = {}
            for annotation in sorted(
                annotations[pair.key], key=lambda a: (a["updated_at"], a["id"])
            ):
                author = annotation["completed_by"]
                name = emails.get(author) or f"labelstudio-{author}"
                if answer := _answer(annotation, pair):
                    answers[name.casefold()] = answer
                else:
                    unusable.append(f"annotation {annotation['id']} of task {annotation['task']}")
            counts.update(_reconcile(session, pair, answers, rules))
    return {"project": project, **counts, "unusable": unusable}


def layout(label_set: senses.LabelSet) -> str:
    view = ElementTree.Element("View")
    for name, heading in (("arg1", "Arg1"), ("hint", "Removed connective"), ("arg2", "Arg2")):
        ElementTree.SubElement(view, "Header", value=heading, size="5")
        ElementTree.SubElement(view, "Text", name=name, value=f"${name}")
    choices = ElementTree.SubElement(
        view, "Choices", name="choice", toName="arg2", required="true", showInline="true"
    )
    for choice, key in keys.keys(label_set).items():
        guide = senses.LEVEL2.get(choice)
        hint = f"{guide.definition} Try: {guide.connective}" if guide else "No sense fits."
        ElementTree.SubElement(choices, "Choice", value=keys.title(choice), hotkey=key, hint=hint)
    ElementTree.SubElement(view, "TextArea", name="comment", toName="arg2", placeholder="Comment")
    return ElementTree.tostring(view, encoding="unicode")


def _reconcile(
    session: Session, pair: Pair, answers: dict[str, labels.Answer], rules: Rules
) -> Iterator[str]:
    """Make the pair's standing labels match `answers`, and yield what each change was."""
    known = (
        select(Assignment).join(Label).where(Label.origin == ORIGIN, Assignment.pair_id == pair.id)
    )
    standing = {
        a.user_id: a for a in session.scalars(known) if a.label and a.label.choice != WITHDRAWN
    }
    for name, answer in answers.items():
        user = people.named(session, name) or people.add(session, name)
        old = standing.pop(user.id, None)
        if not (old and old.label and old.label.token.startswith(f"{answer.token}/")):
            _record(session, leases.assign(session, pair, user), answer, rules)
            yield "changed" if old else "new"
    for assignment in standing.values():
        _record(
            session, assignment, labels.Answer(token=ORIGIN, pair=pair.key, choice=WITHDRAWN), rules
        )
        yield "withdrawn"


def _record(session: Session, assignment: Assignment, answer: labels.Answer, rules: Rules) -> None:
    # An older annotation stands again when a newer one is deleted, so its token cannot be reused.
    fresh = replace(answer, token=f"{answer.token}/{secrets.token_hex(8)}")
    labels.record(session, assignment, fresh, rules, ORIGIN)


def _answer(annotation: dict[str, Any], pair: Pair) -> labels.Answer | None:
    values = {part.get("from_name"): part.get("value", {}) for part in annotation["result"]}
    chosen = [keys.choice_titled(name) for name in values.get("choice", {}).get("choices", [])]
    choice = SKIP if annotation["was_cancelled"] else chosen[0] if len(chosen) == 1 else None
    if choice is None:
        return None
    comment = " ".join(values.get("comment", {}).get("text", []))
    token = f"{ORIGIN}/{annotation['id']}/{digest(choice, comment)}"
    seconds = annotation.get("lead_time")
    return labels.Answer(
        token=token, pair=pair.key, choice=choice, comment=comment, seconds=seconds
    )


def _task(pair: Pair, rules: Rules) -> dict[str, str]:
    relation = pair.relation
    hint = relation.connective + " (the model's guess: the text had none)" * relation.suggested
    if not leases.is_hinted(pair, rules):
        hint = "(no hint for this pair)"
    return {"key": pair.key, "arg1": relation.arg1, "hint": hint, "arg2": relation.arg2}


def _tasks(client: Any, project: int) -> Iterator[Any]:
    yield from client.tasks.list(project=project, fields="all", page_size=BATCH)


def _project(client: Any, database: Database, rules: Rules, title: str) -> int:
    project = _linked(client, database)
    if project is None:
        made = client.projects.create(
            title=title, description=_mark(database), label_config=layout(rules.labels)
        )
        project = made.id
    client.projects.update(project, maximum_annotations=rules.settings.overlap)
    with database.writing() as session:
        session.merge(Fact(name="labelstudio-project", value=str(project)))
    return int(project)


def _linked(client: Any, database: Database) -> int | None:
    """The workspace's project, known by a mark in its description."""
    mark = _mark(database)
    for project in client.projects.list():
        if mark in (project.description or ""):
            return int(project.id)
    with database.reading() as session:
        if known := session.get(Fact, "labelstudio-project"):
            raise UserError(
                f"This workspace's project (number {known.value}) is not on that server, or has "
                f"lost {mark!r} from its description. If it was deleted, run `augment labelstudio "
                "release` to take its pairs back. Labels that were pulled are safe."
            )
    return None


def release(database: Database) -> int:
    """Take all pairs back into our own queue and forget the project. Returns how many."""
    with database.writing() as session:
        pairs = session.scalars(_HANDED_OVER).all()
        for pair in pairs:
            pair.external_task = None
        session.execute(delete(Fact).where(Fact.name.startswith("labelstudio-")))
    return len(pairs)


def _mark(database: Database) -> str:
    return f"discourse-augment {database.token('labelstudio-mark', 6)}"


@contextmanager
def _client() -> Iterator[Any]:
    """A client whose failures become messages. The SDK's own errors can quote the key."""
    try:
        import httpx
        from label_studio_sdk import LabelStudio
        from label_studio_sdk.core.api_error import ApiError
    except ModuleNotFoundError:
        raise UserError('This needs the SDK: pip install ".[labelstudio]".') from None
    url, key = (os.environ.get(f"LABEL_STUDIO_{name}", "").strip() for name in ("URL", "API_KEY"))
    if not (url and key):
        raise UserError("Set LABEL_STUDIO_URL, and LABEL_STUDIO_API_KEY to your access token.")
    try:
        yield LabelStudio(base_url=url.rstrip("/"), api_key=key, timeout=300)
    except (httpx.HTTPError, httpx.InvalidURL):
        raise UserError(f"Label Studio does not answer at {url}. Is it running?") from None
    except ApiError as error:
        if error.status_code in (401, 403):
            raise UserError(f"{url} refused the key. Check LABEL_STUDIO_API_KEY.") from None
        raise UserError(
            f"{url} answered with status {error.status_code}. Is it Label Studio?"
        ) from None
