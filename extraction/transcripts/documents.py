"""Transcripts and prose, as the text that offsets count in."""

import html
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from augment.extraction.transcripts import captions, markup, sources, speech


class Document(NamedTuple):
    name: str
    text: str
    spoken: bool
    """A transcript has stage notes and speakers, and its line breaks mean nothing."""
    turns: tuple[int, ...] = ()
    """Where the speaker changes, if the file said so in a way that `text` does not show."""


def read(paths: Iterable[Path], *, spoken: bool) -> Iterator[Document]:
    return (prepare(source, spoken=spoken) for source in sources.read(paths, tables=spoken))


def prepare(source: sources.Source, *, spoken: bool) -> Document:
    """A source that is cut into cues is speech, whatever `spoken` says."""
    if cues := captions.cues(source, spoken=spoken):
        text, turns = speech.joined(cues)
        return Document(source.name, text, True, turns)
    not_prose = markup.INLINE if source.kind == "cell" else markup.IN_FILES
    return Document(source.name, html.unescape(not_prose.sub(markup.blank, source.text)), spoken)
