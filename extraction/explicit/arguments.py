"""The ways in which a connective might join two arguments."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from augment.discourse.relation import Span
from augment.extraction import grammar
from augment.extraction.connectives.lexicon import Connective, Position

MAX_TOKENS = 150
"""A longer sentence is a list or has lost its punctuation, and is not mined."""
_JOINTS = frozenset({"pause", "conjunction"})
_CLAUSE_STARTS = grammar.VERBAL | {"subject", "pronoun", "adverb", "subordinator"}


class Sentence:
    def __init__(self, text: str, span: Span) -> None:
        self.text = text
        self.span = span

    @cached_property
    def words(self) -> list[str]:
        return grammar.tokens(self.text[self.span[0] : self.span[1]])

    @cached_property
    def classes(self) -> list[str]:
        return list(map(grammar.word_class, self.words))

    @cached_property
    def offsets(self) -> list[Span]:
        return [match.span() for match in grammar.TOKEN.finditer(self.text, *self.span)]

    @cached_property
    def joints(self) -> list[int]:
        """Where a later clause could begin: at a pause, or a conjunction that a clause follows."""
        kinds = self.classes
        return [
            i
            for i in range(2, len(kinds) - 2)
            if kinds[i] in _JOINTS and kinds[i - 1] not in _JOINTS
            if kinds[i] == "pause" or not _CLAUSE_STARTS.isdisjoint(kinds[i + 1 : i + 3])
        ]

    def part(self, start: int = 0, end: int | None = None) -> "Part":
        return Part(self, start, len(self.words) if end is None else end)


class Part(NamedTuple):
    """Tokens `start` to `end` of a sentence."""

    sentence: Sentence
    start: int
    end: int

    @property
    def words(self) -> list[str]:
        return self.sentence.words[self.start : self.end]

    @property
    def classes(self) -> list[str]:
        return self.sentence.classes[self.start : self.end]

    @property
    def span(self) -> Span:
        return self.sentence.offsets[self.start][0], self.sentence.offsets[self.end - 1][1]


class Proposal(NamedTuple):
    entry: Connective
    connective: Part
    position: Position
    shape: str
    """Where Arg1 is: `previous` sentence, `earlier` in this one, or `later` in it."""
    arg1: Part
    arg2: Part
    """Includes the connective."""


def propose(entry: Connective, connective: Part, previous: Sentence | None) -> Iterator[Proposal]:
    sentence, start, end = connective
    if len(sentence.words) > MAX_TOKENS or not _takes(entry, sentence.words[end : end + 1]):
        return
    opening = start
    while opening and sentence.classes[opening - 1] in grammar.OPENERS:
        opening -= 1
    position = _position(entry, connective, opening)
    if position not in entry.positions:
        return
    for shape, arg1, arg2 in _shapes(entry, connective, position, opening, previous):
        if 0 < arg1.end - arg1.start <= MAX_TOKENS and arg2.end - arg2.start > end - start + 1:
            yield Proposal(entry, connective, position, shape, arg1, arg2)


def _takes(entry: Connective, following: list[str]) -> bool:
    if entry.kind == "infinitive":
        return following == ["to"]
    if entry.kind == "gerund":
        return any(word.endswith("ing") and not word.endswith("thing") for word in following)
    return True


def _position(entry: Connective, connective: Part, opening: int) -> Position:
    sentence, start, end = connective
    if opening == 0:
        return "start"
    if all(word in grammar.STOPS for word in sentence.words[end:]):
        return "end"
    enclosed = sentence.words[start - 1] == "," and sentence.words[end] == ","
    if (
        "middle" in entry.positions
        and enclosed
        and "conjunction" not in sentence.classes[opening:start]
    ):
        return "middle"
    return "middle" if entry.kind == "adverbial" and opening == start else "clause"


def _shapes(
    entry: Connective, connective: Part, position: Position, opening: int, previous: Sentence | None
) -> Iterator[tuple[str, Part, Part]]:
    sentence, start, end = connective
    last = len(sentence.words)
    before = [joint for joint in sentence.joints if joint < opening]
    after = [joint for joint in sentence.joints if joint > end + 1]
    ends = [last, *after[:2]]

    if entry.kind not in ("adverbial", "coordinator") and position in ("start", "clause"):
        commas = [joint for joint in after if sentence.words[joint] == ","]
        for comma in commas[:3] if opening < start or position == "start" else ():
            yield "later", sentence.part(comma + 1), sentence.part(start, comma)
    if previous and entry.finite and (position != "clause" or entry.kind == "adverbial"):
        for stop in ends:
            yield "previous", previous.part(), sentence.part(0, stop)
    # A connective inside its clause leaves open where that clause begins.
    splits = {"start": [], "clause": [opening]}.get(position, before[-2:])
    for split in splits:
        for first in [0, *[joint for joint in before if joint < split][-2:]]:
            for stop in ends:
                yield "earlier", sentence.part(first, split), sentence.part(split, stop)
