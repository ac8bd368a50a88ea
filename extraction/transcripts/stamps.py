"""Transcripts with times in their lines, as meeting and transcription programs save them.

Every program has its own layout, so none is known here. A time is a stamp if it is set apart from
the words, or if it stands in the same place on many lines.
"""

import re
from collections import Counter
from typing import NamedTuple

from augment.extraction.transcripts import speakers

_DATE = r"\d{1,4}[/.-]\d\d?[/.-]\d{1,4},?[ T]"
_CLOCK = (
    rf"(?:{_DATE})?\d{{1,4}}(?:(?:[:;]\d\d?){{2,3}}|:\d\d)"
    r"(?:[.,-]\d{1,3}(?![:;\d]))?(?:\s?(?i:[ap]m)\b)?"
)
_SECONDS, _DECIMAL = r"\d{1,6}(?:\.\d{1,6})?s?", r"\d{1,6}\.\d{1,6}s?"
_TIMES = (
    rf"(?:{_CLOCK}|{_SECONDS})[ ]*+-?->[ ]*+(?:{_CLOCK}|{_SECONDS})"
    rf"|{_CLOCK}(?:[ ]?[-–,\t][ ]?{_CLOCK})?|{_DECIMAL}(?:[ ]?[-–\t][ ]?){_DECIMAL}"
)
_ENCLOSED = rf"[\[({{#] ?(?:{_TIMES}|\d{{1,6}}\.\d{{1,3}}s) ?[\])}}#]"
STAMP = re.compile(rf"{_ENCLOSED}|(?<![\w:.,])(?:{_TIMES})(?![\w%])")
_MAY_HOLD_TIME = re.compile(r"[-:;.](?:>|(?<=\d.)\d)")
_SAID_AS_TIME = re.compile(r"(?i:\b(?:at|by|from|to|until|about|around|before|after|is|was)) $")
_SEPARATORS = " \t*_|:•·-–—"
_SEPARATOR = re.compile(r"[\s*_|:•·]*+")
_SEPARATOR_OR_DASH = re.compile(r"(?:[\s*_|:•·]|[-–—](?!\S))*+")


class Stamped(NamedTuple):
    """A line, cut at its time."""

    before: str
    after: str
    set_apart: bool
    """By brackets, an arrow, or having a line to itself or with just a name."""

    @property
    def layout(self) -> tuple[bool, bool]:
        return bool(self.before), bool(self.after)


def cues(text: str, *, spoken: bool) -> list[str]:
    """Cut a text at its stamps. The first cue is what stands above them. Empty if it has none."""
    lines = text.strip().split("\n")
    if len(lines) < 2 or not _MAY_HOLD_TIME.search(text):
        return []
    stamps = _stamps(lines)
    dense = len(stamps) > 1 and 10 * len(stamps) > sum(bool(line.strip()) for line in lines)
    if not (dense or (spoken and (len(stamps) > 1 or 0 in stamps))):
        return []
    names = _names([stamp.before for stamp in stamps.values() if stamp.before])
    cues: list[list[str]] = [[]]
    for number, line in enumerate(lines):
        stamp = stamps.get(number)
        if stamp and stamp.before in names:
            cues.append([speakers.voice(stamp.before) + stamp.after])
        elif stamp and (stamp.set_apart or not (names and stamp.before)):
            cues[-1] += [stamp.before] if stamp.before else []
            cues.append([stamp.after])
        elif not (line.strip().isdigit() and _numbers_a_cue(number, lines, stamps)):
            cues[-1].append(line)
    return [re.sub(_ENCLOSED, "", "\n".join(cue)).strip() for cue in cues] if cues[1:] else []


def _names(befores: list[str]) -> set[str]:
    """Decide whether what stands before the stamps is names or speech, and return any names."""
    uses = Counter(befores)
    likely = [text for text in befores if speakers.looks_like_name(text) or uses[text] > 1]
    if 2 * len(likely) <= len(befores):
        return set()
    return {*likely, *filter(speakers.could_be_name, uses)}


def _stamps(lines: list[str]) -> dict[int, Stamped]:
    """Find the lines whose time is a stamp and not something said, by their numbers."""
    timed = {number: cut for number, line in enumerate(lines) if (cut := _cut(line))}
    layouts = Counter(cut.layout for cut in timed.values())
    least = max(2, sum(bool(line.strip()) for line in lines) / 10, len(timed) / 3)
    usual = {layout for layout, count in layouts.items() if count >= least}
    headings = Counter(cut.before for cut in timed.values() if not cut.after)
    if any(uses > 1 and speakers.looks_like_name(name) for name, uses in headings.items()):
        usual.add((True, False))  # However long the turns are.
    return {n: cut for n, cut in timed.items() if cut.set_apart or cut.layout in usual}


def _cut(line: str) -> Stamped | None:
    """Cut a line at a time that starts it, ends it or follows a name."""
    if not _MAY_HOLD_TIME.search(line):
        return None
    times = list(STAMP.finditer(line))
    for time in times[:1] + times[-1:]:
        left, right = line[: time.start()], line[time.end() :]
        enclosed = not time[0][0].isdigit()
        before = left.strip(_SEPARATORS)
        separator = (_SEPARATOR if enclosed else _SEPARATOR_OR_DASH).match(right)
        after = right[separator.end() :] if separator else right
        if before.isdigit():  # The cue's number.
            before = ""
        named = speakers.looks_like_name(before)
        spaced = left[-1:] == " " and left[-2:-1].isalnum()
        marked = enclosed or "->" in time[0]
        if before and after and not (named or (marked and speakers.could_be_name(before))):
            continue
        if before and after[:1].islower() and not (named and (marked or not spaced)):
            continue
        if enclosed or not _SAID_AS_TIME.search(left[-20:]):
            alone = not after and (not before or (named and not spaced))
            return Stamped(before, after, marked or alone)
    return None


def _numbers_a_cue(number: int, lines: list[str], stamps: dict[int, Stamped]) -> bool:
    """Tell a cue's number, between a blank line and a stamp, from a number that was said."""
    return number + 1 in stamps and (number == 0 or not lines[number - 1].strip())
