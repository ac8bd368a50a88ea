"""Transcripts and prose, out of the files that people have them in."""

import html
import io
import re
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import NamedTuple, TextIO

from augment.discourse.errors import UserError
from augment.discourse.files import files_in, open_text, reading
from augment.discourse.formats import table

MAX_DOCUMENT = 20_000_000
TABLES = (".csv", ".tsv")
SUBTITLES = (".vtt", ".srt")
PROSE = (".txt", ".md", ".markdown", "")

_TIMING = re.compile(r"^[ \t]*[\d:.,]+[ \t]*-->.*$", re.MULTILINE)
_NOT_PROSE = re.compile(
    r"""\A\s*---\n(?s:.{,2000}?)\n---$   # front matter
    | ^```(?s:.*?)^```                   # code
    | ^[ \t]*\#{1,6}[ ].* | ^.+\n(?:={3,}|-{3,})$   # headings
    | ^[ \t]*(?i:translator|transcriber|reviewer|talkid|title|url)[ ]?:.{,150}$
    | ^[ \t]*(?:>|[*+-](?=[ ])) | ^\.START
    | \*+(?=\w) | (?<=\S)\*+ | </?[a-z][^<>\n]{,200}>
    | \[(?=[^\[\]\n]{,200}\]\(http) | \]\(http\S*\)""",
    re.MULTILINE | re.VERBOSE,
)


class Document(NamedTuple):
    name: str
    text: str
    """What offsets count in. Markup is blanked, so that plain text keeps its own offsets."""
    spoken: bool
    """A transcript has stage notes and speakers, and its line breaks mean nothing."""


def read(paths: Iterable[Path], *, spoken: bool) -> Iterator[Document]:
    suffixes = (*PROSE, *SUBTITLES, *((*TABLES, ".zip") if spoken else ()))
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
                    yield from _documents(file, name, str(path), spoken)


def is_subtitles(name: str) -> bool:
    return name.lower().endswith(SUBTITLES)


def _without_metadata(files: list[Path]) -> list[Path]:
    """Kaggle's download has a table of titles and view counts beside the transcripts."""
    return [path for path in files if path.name.lower() != "ted_main.csv"] or files


def _zipped(path: Path, suffixes: tuple[str, ...]) -> Iterator[Document]:
    try:
        with zipfile.ZipFile(path) as archive:
            names = sorted(m.filename for m in archive.infolist() if not m.is_dir())
            for member in _without_metadata([Path(name) for name in names]):
                hidden = any(part.startswith((".", "__MACOSX")) for part in member.parts)
                if member.suffix.lower() in set(suffixes) - {".zip"} and not hidden:
                    name, place = member.as_posix(), f"{path}/{member}"
                    with reading(place), io.TextIOWrapper(archive.open(name), "utf-8-sig") as file:
                        yield from _documents(file, name, place, spoken=True)
    except (zipfile.BadZipFile, RuntimeError) as error:
        raise UserError(f"{path} cannot be unzipped ({error}). Download it again.") from None


def _documents(file: TextIO, name: str, place: str, spoken: bool) -> Iterator[Document]:
    suffix = PurePath(name).suffix.lower()
    if suffix in TABLES:
        for number, (_, row) in enumerate(
            table.parse(file, place, table.Header.with_columns("transcript")).rows(), 1
        ):
            text = html.unescape(row["transcript"])
            yield Document(row.get("url") or f"{name}:{number}", text, spoken)
        return
    text = file.read(MAX_DOCUMENT + 1)
    if len(text) > MAX_DOCUMENT:
        raise UserError(f"{place} is over the limit of {MAX_DOCUMENT:,} characters. Split it up.")
    if "\0" in text:
        raise UserError(f"{place} is not a text file. Move it away, or save it as UTF-8 text.")
    if is_subtitles(name):
        text, spoken = _cues(text, place), True
    yield Document(name, html.unescape(_NOT_PROSE.sub(lambda m: " " * len(m[0]), text)), spoken)


def _cues(subtitles: str, place: str) -> str:
    """What follows each timing line, up to the next cue's number or a note."""
    _, *cues = _TIMING.split(subtitles)
    if not cues:
        raise UserError(f"{place} has no subtitle timings, such as 00:01.000 --> 00:04.000.")
    spoken = "\n".join(re.split(r"\n\s*\n", cue.strip() + "\n\n")[0] for cue in cues)
    voices = re.findall(r"<v[^>]*>", spoken)
    changes = (voice != previous for previous, voice in zip(["", *voices], voices, strict=False))
    spoken = re.sub(r"<v[^>]*>", lambda _: "Speaker: " * next(changes), spoken)
    return re.sub(r"<[^<>\n]*>|\{\\[^{}]*\}", "", spoken)
