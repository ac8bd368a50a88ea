"""Texts as they are stored: in files, folders, zips and the cells of tables."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path, PurePath
from typing import Literal, NamedTuple, TextIO

from augment.discourse.errors import UserError
from augment.discourse.files import decoded, files_in, legible, open_text, reading
from augment.discourse.formats import table

MAX_DOCUMENT = 20_000_000
BLOCK = 200_000
"""Characters of a long text file that are read at a time."""
TABLES = (".csv", ".tsv")
SUBTITLES = (".vtt", ".srt", ".sbv", ".ass", ".ssa")
PROSE = (".txt", ".md", ".markdown", "")

# A speech recogniser's table, such as Whisper's, is one talk, with a cue in each row.
_HEADER = table.Header(
    lambda names: "transcript" in names or {"start", "end", "text"} <= set(names),
    "a column named transcript",
)


class RawText(NamedTuple):
    """One document as it is stored, before it is cleaned."""

    name: str
    place: str
    text: str
    kind: Literal["prose", "subtitles", "cell", "cues"]
    """`cues` has one a line."""
    rest: Iterable[str] = ()
    """If the source is streamed, what follows `text`. It can be read until the next source is."""


def read(paths: Iterable[Path], *, tables: bool, stream: bool = False) -> Iterator[RawText]:
    """One text at a time. `tables` says whether to read tables and zips too."""
    suffixes = (*PROSE, *SUBTITLES, *((*TABLES, ".zip") if tables else ()))
    for root, files in [(root, files_in(root, *suffixes)) for root in paths]:
        if root.is_file() and root.suffix.lower() not in suffixes:
            raise UserError(
                f"{root} is not a kind of file that this source reads: "
                f"{', '.join(filter(None, suffixes))}."
            )
        for path in _without_metadata(files):
            if path.suffix.lower() == ".zip":
                yield from _zipped(path, suffixes)
            else:
                name = path.relative_to(root).as_posix() if root.is_dir() else path.name
                with open_text(path) as file:
                    short = path.stat().st_size <= MAX_DOCUMENT  # Any other is refused at once.
                    if stream and short and path.suffix.lower() in PROSE:
                        rest = _blocks(file, str(path))
                        yield RawText(legible(name), str(path), next(rest, ""), "prose", rest)
                    else:
                        yield from _sources(file, legible(name), str(path))


def _blocks(file: TextIO, place: str) -> Iterator[str]:
    with reading(place):
        while block := file.read(BLOCK):
            yield _bounded([block], place)


def _without_metadata(files: list[Path]) -> list[Path]:
    """Kaggle's download has a table of titles and view counts beside the transcripts."""
    return [path for path in files if path.name.lower() != "ted_main.csv"] or files


def _zipped(path: Path, suffixes: tuple[str, ...]) -> Iterator[RawText]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(m.filename for m in archive.infolist() if not m.is_dir())
            stored_as = {Path(name): name for name in names}
            for member in _without_metadata(list(stored_as)):
                hidden = any(part.startswith((".", "__MACOSX")) for part in member.parts)
                if member.suffix.lower() in set(suffixes) - {".zip"} and not hidden:
                    place = f"{path}/{member}"
                    with reading(place), decoded(archive.open(stored_as[member])) as file:
                        yield from _sources(file, member.as_posix(), place)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path} cannot be unzipped ({error}). Download it again.") from None


def _sources(file: TextIO, name: str, place: str) -> Iterator[RawText]:
    suffix = PurePath(name).suffix.lower()
    if suffix not in TABLES:
        text = _bounded([file.read(MAX_DOCUMENT + 1)], place)
        yield RawText(name, place, text, "subtitles" if suffix in SUBTITLES else "prose")
    elif "transcript" in (found := table.parse(file, place, _HEADER)).columns:
        for number, (line, row) in enumerate(found.rows(), 1):
            yield RawText(row.get("url") or f"{name}:{number}", line, row["transcript"], "cell")
    else:
        cues = (
            f"[{row['speaker']}]: {row['text']}\n" if row.get("speaker") else f"{row['text']}\n"
            for _, row in found.rows()
        )
        yield RawText(name, place, _bounded(cues, place), "cues")


def whole(source: RawText) -> RawText:
    return source._replace(text=_bounded(chain([source.text], source.rest), source.place), rest=())


def _bounded(pieces: Iterable[str], place: str) -> str:
    kept, length = [], 0
    for piece in pieces:
        if (length := length + len(piece)) > MAX_DOCUMENT:
            raise UserError(
                f"{place} is over the limit of {MAX_DOCUMENT:,} characters. Split it up."
            )
        if "\0" in piece:
            raise UserError(f"{place} is not a text file. Move it away, or save it as UTF-8 text.")
        kept.append(piece)
    return "".join(kept)
