"""Transcripts and prose, as the text that offsets count in."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from augment.extraction.transcripts import captions, markdown, markup, sources, speech


class Document(NamedTuple):
    name: str
    text: str
    spoken: bool
    """A transcript has stage notes and speakers, and its line breaks mean nothing."""
    turns: tuple[int, ...] = ()
    """Where the speaker changes, if the file said so in a way that `text` does not show."""
    rest: Iterable[str] = ()
    """If the document is streamed, what follows `text`."""
    checksum: str = ""
    """Of the text as it is stored, unless `name` is an id of its own."""


def read(paths: Iterable[Path], *, spoken: bool, stream: bool = False) -> Iterator[Document]:
    raw_texts = sources.read(paths, tables=spoken, stream=stream)
    return ((_streamed if stream else prepare)(source, spoken=spoken) for source in raw_texts)


def prepare(source: sources.RawText, *, spoken: bool) -> Document:
    """A source that is cut into cues is speech, whatever `spoken` says."""
    document = _streamed(source, spoken=spoken)
    return document._replace(text="".join([document.text, *document.rest]), rest=())


def _streamed(source: sources.RawText, *, spoken: bool) -> Document:
    """A text's first block says whether it has cues. If so, all of it is needed at once."""
    if source.kind == "markdown":
        source = source._replace(text=markdown.plain(source.text))
    text, size = source.text, sources.BLOCK
    may_be_cued = source.kind in ("subtitles", "cues") or len(text) < size
    if may_be_cued or captions.cues(source._replace(text=text[:size]), spoken=spoken):
        source = sources.whole(source)
        if cues := captions.cues(source, spoken=spoken):
            text, turns = speech.joined(speech.said_once(cues))
            return Document(source.name, text, True, turns, checksum=source.checksum)
    patterns = [markup.INLINE] if source.kind == "cell" else [markup.FIELD, markup.IN_FILES]
    parts = prose(source, *patterns)
    return Document(source.name, next(parts, ""), spoken, rest=parts, checksum=source.checksum)


def prose(source: sources.RawText, *not_prose: re.Pattern[str]) -> Iterator[str]:
    """Blank out what the patterns match and resolve HTML entities, a block at a time."""
    size = sources.BLOCK
    blocks = (source.text[start : start + size] for start in range(0, len(source.text), size))
    for part in _at_breaks(chain(blocks, source.rest)):
        for pattern in not_prose:
            part = pattern.sub(markup.blank, part)
        yield html.unescape(part)


def _at_breaks(blocks: Iterator[str]) -> Iterator[str]:
    """The same text, cut where no markup is likely to lie across the cut."""
    text = next(blocks, "")
    for block in blocks:
        unclosed_code = text.rfind("\n```") if f"\n{text}".count("\n```") % 2 else -1
        breaks = (unclosed_code, *(text.rfind(gap) for gap in ("\n\n", "\n", " ")))
        cut = next((at for at in breaks if at > len(text) // 2), len(text))
        yield text[:cut]
        text = text[cut:] + block
    yield text
