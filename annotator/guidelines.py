"""The team's guidelines: the one source of the Guidelines page and of a language model's prompt.

Every edit makes a new version, and each label records the version that it was given under.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.answers import adjudication, boundaries
from augment.annotator.store.tables import NO_RELATION, REJECTIONS, GuidelinesVersion, Stream, User
from augment.discourse import senses
from augment.discourse.errors import UserError

LONGEST = 20_000
"""The most characters in the instructions, a definition or a note."""

INSTRUCTIONS = """\
Each pair is two stretches of text, Arg1 and Arg2. Some were joined by a connective, such as \
“however”, that has been removed. Others never had one. Say how a reader who sees no connective \
would take them to be related.

1. Read both arguments, and the text around them if you need it.
2. Try connectives in the gap. Choose the sense whose connective adds least to what is there.
3. Prefer a specific sense. Choose Conjunction only when nothing closer holds.
4. Some pairs come with a connective as a hint. It can mislead."""

DEFINITIONS = {name: guide.definition for name, guide in senses.LEVEL2.items()} | {
    NO_RELATION: "The two arguments are not related, or only share a topic.",
    "meaning-changed": "Without its connective the text says something else, or makes no sense.",
    "bad-boundaries": "An argument is cut short, or the connective pointed at other text.",
}


class Example(msgspec.Struct, frozen=True):
    arg1: str
    arg2: str
    choice: str
    connective: str = ""
    note: str = ""
    pair: str = ""
    """The key of the pair, if the team pinned it."""


class Entry(NamedTuple):
    """What the guidelines say of one possible answer."""

    choice: str
    definition: str
    directions: dict[str, str]
    examples: list[Example]


class Guidelines(msgspec.Struct, frozen=True):
    version: int = 0
    """0 until the team has edited them."""
    instructions: str = INSTRUCTIONS
    definitions: dict[str, str] = msgspec.field(default_factory=DEFINITIONS.copy)
    pinned: tuple[Example, ...] = ()

    def pinned_but(self, key: str) -> tuple[Example, ...]:
        return tuple(example for example in self.pinned if example.pair != key)

    def entries(self, label_set: senses.LabelSet) -> Iterator[Entry]:
        for choice in (*label_set.level2, *REJECTIONS):
            examples = [example for example in self.pinned if example.choice == choice]
            if guide := senses.LEVEL2.get(choice):
                examples.insert(0, Example(*guide.example, choice, guide.connective))
            directions = guide.directions if guide else {}
            yield Entry(choice, self.definitions[choice], directions, examples)


def current(session: Session) -> Guidelines:
    return _read(
        session.scalar(select(GuidelinesVersion).order_by(GuidelinesVersion.id.desc()).limit(1))
    )


def numbered(session: Session, version: int) -> Guidelines:
    """The built-in ones if there is no such version."""
    return _read(session.get(GuidelinesVersion, version))


def edit(session: Session, user: User, instructions: str, definitions: Mapping[str, str]) -> None:
    """A text that is left empty goes back to the built-in one."""
    old = current(session)
    typed = {choice: _tidied(text) or DEFINITIONS[choice] for choice, text in definitions.items()}
    instructions = _tidied(instructions) or INSTRUCTIONS
    _publish(
        session, user, replace(old, instructions=instructions, definitions=old.definitions | typed)
    )


def pin(session: Session, user: User, case: adjudication.Case, note: str) -> None:
    """Show a ruled pair as an example. Nobody is asked to label it from then on."""
    pair, ruling = case.pair, case.ruling
    if not ruling:
        raise UserError("Only a pair with a ruling can be an example. Rule on it first.")
    if pair.stream in (Stream.RESERVED, Stream.SAMPLE):
        raise UserError(
            "Models are scored on this pair, and language models read the guidelines. Pin another."
        )
    relation = boundaries.corrected(pair, ruling.bounds) if ruling.bounds else pair.relation
    example = Example(relation.arg1, relation.arg2, ruling.choice, "", _tidied(note), pair.key)
    pair.public = True
    old = current(session)
    _publish(session, user, replace(old, pinned=(*old.pinned_but(pair.key), example)))


def unpin(session: Session, user: User, key: str) -> None:
    old = current(session)
    _publish(session, user, replace(old, pinned=old.pinned_but(key)))


def as_text(session: Session, label_set: senses.LabelSet) -> str:
    return written(current(session), label_set)


def written(guidelines: Guidelines, label_set: senses.LabelSet) -> str:
    """Each answer is headed by the name that `Label.choice` has for it."""
    paragraphs = [guidelines.instructions]
    for entry in guidelines.entries(label_set):
        lines = [f"{entry.choice}: {entry.definition}"]
        for example in entry.examples:
            gap = f"[{example.connective}]" if example.connective else "|"
            note = f" ({example.note})" if example.note else ""
            lines.append(f"  Example: {example.arg1} {gap} {example.arg2}{note}")
        if entry.directions:
            named = (f"{name} ({connective})" for name, connective in entry.directions.items())
            lines.append(f"  Directions: {', '.join(named)}")
        paragraphs.append("\n".join(lines))
    return "\n\n".join(paragraphs)


def _read(edition: GuidelinesVersion | None) -> Guidelines:
    return msgspec.json.decode(edition.content, type=Guidelines) if edition else Guidelines()


def _publish(session: Session, user: User, changed: Guidelines) -> None:
    if changed != current(session):
        content = msgspec.json.encode(replace(changed, version=changed.version + 1)).decode()
        session.add(GuidelinesVersion(id=changed.version + 1, user_id=user.id, content=content))


def _tidied(text: str) -> str:
    if len(text) > LONGEST:
        raise UserError(f"A text has {len(text):,} characters, and the limit is {LONGEST:,}.")
    return "\n".join(text.strip().splitlines())
