"""The team's guidelines: the one source of the Guidelines page and of a language model's prompt.

Every edit makes a new version, and each label records the version that it was given under.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session

from augment.annotator.store.tables import REJECTIONS, Edition
from augment.discourse import senses

INSTRUCTIONS = """\
Each pair is two stretches of text, Arg1 and Arg2. Some were joined by a connective, such as \
“however”, that has been removed. Others never had one. Say how a reader who sees no connective \
would take them to be related.

1. Read both arguments, and the text around them if you need it.
2. Try connectives in the gap. Choose the sense whose connective adds least to what is there.
3. Prefer a specific sense. Choose Conjunction only when nothing closer holds.
4. Some pairs come with a connective as a hint. It can mislead."""

DEFINITIONS = {name: guide.definition for name, guide in senses.LEVEL2.items()} | {
    "no-relation": "The two arguments are not related, or only share a topic.",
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

    def entries(self, label_set: senses.LabelSet) -> Iterator[Entry]:
        for choice in (*label_set.level2, *REJECTIONS):
            examples = [example for example in self.pinned if example.choice == choice]
            if guide := senses.LEVEL2.get(choice):
                examples.insert(0, Example(*guide.example, choice, guide.connective))
            directions = guide.directions if guide else {}
            yield Entry(choice, self.definitions[choice], directions, examples)


def current(session: Session) -> Guidelines:
    content = session.scalar(select(Edition.content).order_by(Edition.id.desc()).limit(1))
    return msgspec.json.decode(content, type=Guidelines) if content else Guidelines()


def as_text(session: Session, label_set: senses.LabelSet) -> str:
    """The current guidelines. Each answer is headed by the name that `Label.choice` has for it."""
    guidelines = current(session)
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
