"""Every relation that can be found in a text, as its author wrote it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from augment.discourse.formats import pdtb
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, Span
from augment.extraction import passages
from augment.extraction.explicit.miner import Miner
from augment.selection import mining
from augment.workspace import Workspace

Source = Literal["ted", "text"]
ARGUMENTS = ("arg1_spans", "arg2_spans")
PAUSES = " \n,;:"


def relations(
    workspace: Workspace, path: Path, source: Source = "ted", track: Track = silent
) -> Iterator[Relation]:
    """In reading order. Explicit ones have their connective's senses, and implicit ones none."""
    job = mining.Mining(workspace, source, [path], mining.Options(everything=True), track)
    for document in job.texts():
        for passage in passages.read(document):
            explicit = list(_explicit(job.miner, passage))
            found = [*explicit, *_implicit(passage, explicit)]
            yield from map(passage.placed, sorted(found, key=lambda one: one.arg2_spans))


def _explicit(miner: Miner, passage: passages.Passage) -> Iterator[Relation]:
    """Spans count in the passage's text."""
    for pair in miner([passage._replace(offset=0)]):
        spans = {name: _trimmed(getattr(pair, name), passage.text) for name in ARGUMENTS}
        yield pdtb.with_text(replace(pair, stripped=False, **spans), passage.text)


def _trimmed(spans: Sequence[Span], text: str) -> tuple[Span, ...]:
    """Without the commas that set the connective off."""
    bare = (
        (end - len(text[start:end].lstrip(PAUSES)), start + len(text[start:end].rstrip(PAUSES)))
        for start, end in spans
    )
    return tuple((start, end) for start, end in bare if start < end)


def _implicit(passage: passages.Passage, explicit: Sequence[Relation]) -> Iterator[Relation]:
    """Between any two neighbouring sentences that no connective joins."""
    joins = [(one.arg1_spans[0][0], one.connective_spans[0][0]) for one in explicit]
    for second in passage.sentences:
        start, end = second.span
        if second.before and not any(arg1 < start <= word < end for arg1, word in joins):
            first = second.before.span
            pair = Relation(arg1="", arg2="", arg1_spans=(first,), arg2_spans=(second.span,))
            yield pdtb.with_text(pair, passage.text)
