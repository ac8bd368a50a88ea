"""Subtitles and speech recognisers' output as cues: the text that was shown at one time."""

import re

import pysubs2

from augment.discourse.errors import UserError
from augment.extraction.transcripts import speech
from augment.extraction.transcripts.sources import RawText

_TIME = r"(?:\d{1,4}(?::\d\d?){1,2}(?:[.,:]\d{1,3})?)"
_SECONDS = r"(?:\d{1,6}(?:\.\d{1,3})?s?)"
_RANGE = rf"(?:{_TIME}|{_SECONDS})[ ]*+-?->[ ]*+(?:{_TIME}|{_SECONDS})|{_TIME}[ ]?[-–,][ ]?{_TIME}"
_TIMING = re.compile(
    rf"^[ \t]*+(?:[\d:.,]++[ \t]*+--?>[ \t]*+[\d:.,]++|{_TIME},{_TIME})"
    r"(?:[ \t]++\w++:\S++)*+[ \t]*+$",
    re.MULTILINE,
)
_STAMPED = re.compile(
    rf"""[ \t]*+(?:
      [\[(](?:{_RANGE}|{_TIME})[\])]:?         # [00:01.000 --> 00:04.000] Hello
    | (?:{_RANGE}|{_TIME})(?:[ ][-–|:])?(?!\S)  # 0:01 Hello
    | (?P<who>\w[\w.' -]{{,40}}?)               # Ann  0:01, or Ann (00:01): Hello
      (?:(?:[ ]{{2,9}}|\t){_TIME}[ ]*+$|[ ][\[(]{_TIME}[\])](?::|[ ]*+$))
    )""",
    re.VERBOSE,
)
_WORD_TIME = re.compile(rf"<{_TIME}>")
_STYLE = re.compile(r"\{[^{}]*\}")
_DRAWING = r"\p1"
_LINE_BREAK = re.compile(r"\\[Nnh]")
# pysubs2 reads WebVTT as SubRip: it knows no notes, and takes a cue's name to be a number.
_VTT_NOTE = re.compile(r"\n\n(?:NOTE|STYLE|REGION)\b.*(?:\n.+)*+")
_VTT_NAME = re.compile(r"(?:\n\n(?!.*-->).++)?\n(?=.*-->)")


def cues(source: RawText, *, spoken: bool) -> list[str]:
    """Empty for text that has no cues. Then its lines are just the width of the page."""
    if source.kind == "cues":
        return source.text.splitlines()
    is_timed = source.kind == "subtitles" or ("-->" in source.text and _TIMING.search(source.text))
    if is_timed and (found := _subtitles(source)):
        return found
    lines = [line for line in source.text.split("\n") if line.strip()]
    stamps = [_STAMPED.match(line) for line in lines]
    stamped = sum(map(bool, stamps))
    if (stamped > 1 and 10 * stamped > len(lines)) or (stamped and is_timed):
        return _unstamped(lines, stamps)
    if source.kind == "subtitles":
        raise UserError(f"{source.place} has no subtitle timings, such as 00:01.000 --> 00:04.000.")
    return lines if spoken and len(lines) > 1 and speech.mostly_labelled(lines) else []


def _subtitles(source: RawText) -> list[str]:
    text = _WORD_TIME.sub("", source.text)
    if text.lstrip().startswith("WEBVTT"):
        text = _VTT_NAME.sub("\n\n0\n", _VTT_NOTE.sub("", text)) + "\n\n0"
    if "[Script Info]" in text[:100]:
        kind = "ass"
    elif _TIMING.search(text):
        # Tools write times in many more ways than pysubs2 reads, and we need none of them.
        kind, text = "srt", _TIMING.sub("0:00:00,0 --> 0:00:00,0", text)
    else:
        return []
    text = re.sub(r"\n\s+", "\n\n", text)  # A long run of blank lines would take it minutes.
    try:
        events = pysubs2.SSAFile.from_string(text, kind, keep_html_tags=True).events
    except (ValueError, IndexError, KeyError) as error:
        raise UserError(f"{source.place} cannot be read as subtitles ({error}).") from None
    said = (event for event in events if not (event.is_comment or _DRAWING in event.text))
    texts = (f"<v {event.name}>{event.text}" if event.name else event.text for event in said)
    return [_LINE_BREAK.sub("\n", _STYLE.sub("", text)) for text in texts]


def _unstamped(lines: list[str], stamps: list[re.Match[str] | None]) -> list[str]:
    """A cue runs from one time to the next. A number on the line before a range is the cue's."""
    found: list[list[str]] = []
    for line, stamp in zip(lines, stamps, strict=True):
        if stamp:
            if "->" in stamp[0] and found and found[-1][1:] and found[-1][-1].strip().isdigit():
                found[-1].pop()
            who = f"<v {stamp['who']}>" if stamp["who"] else ""
            found.append([who + line[stamp.end() :]])
        elif found:
            found[-1].append(line)
    return ["\n".join(cue) for cue in found]
