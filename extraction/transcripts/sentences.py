"""A document as runs of sentences, each run by one speaker and free of anything unspoken."""

import re
from collections.abc import Iterator
from itertools import pairwise

from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from augment.discourse.relation import Span
from augment.extraction.transcripts.documents import Document
from augment.extraction.transcripts.markup import blank

_ABBREVIATIONS = """mr mrs ms dr prof st jr sr mt gen gov sen rep rev lt col sgt capt inc co corp
ltd vs etc e.g i.e cf al fig figs pp vol ca approx u.s u.k u.n u.s.a d.c l.a a.m p.m ph.d b.c a.d
jan feb aug sept oct nov dec"""
_PARAMETERS = PunktParameters()
_PARAMETERS.abbrev_types = set(_ABBREVIATIONS.split())
_PUNKT = PunktSentenceTokenizer(_PARAMETERS)

_CITATION = re.compile(r"\[ ?\d[\d ,–-]{,20}\]")
_STAGE_NOTE = re.compile(
    r"\((?:[A-Z][^()]{,200}|(?:laugh|applau|music|cheer)[^()]{,40})\)"
    r"|\[(?i:laugh|applau|music|cheer)[^\[\]]{,40}\]"
    r"|[(\[](?i:sigh|cough|chuckl|gasp|giggl|groan|sniff|clears |pause|crosstalk)[a-z ]{,20}[)\]]"
)
# Any short note that stands between two sentences: "It shut. [door slams] We left."
_NOTE_BETWEEN = re.compile(r"(?<=[.?!])\s*+(?:[(\[][a-zA-Z_ -]{3,40}[)\]]\s*+){1,5}(?=[A-Z]|$)")
_OTHER_VOICE = re.compile(r"\((?:Video|Audio|Record|Audience|Sing|Voice|Music|In )")
# What lies between two music signs, less than a verse apart, is sung.
_LYRICS = re.compile(r"[♫♪](?:[^♫♪]{,300}[♫♪])*")
_SPEAKER = re.compile(
    r"""(?:^|(?<=[.?!"”—…-]))\s*+
    (?P<label>>>|\[[A-Z][\w .'-]{,40}\]:
      |[A-Z][\w.'-]{,40}+(?:\s(?:[A-Z0-9][\w.'-]{,40}+|member|voice|de|van|von)){,3}:(?=\s))""",
    re.VERBOSE,
)
_NOT_ABBREVIATED = "".join(rf"(?<!\b(?i:{re.escape(word)})\.)" for word in _ABBREVIATIONS.split())
_SURE_END = re.compile(
    rf"""[.?!](?:
      (?<=[a-z]{{2}}.){_NOT_ABBREVIATED}["”]?(?=\s+[A-Z]|[A-Z][a-z'\s])  # Kaggle omits the space
    | (?<=\d\.)(?=\s*[A-Z][a-z])
    | (?<=\b\w\.\w\.)(?=\s+(?:And|But|So|The|It|We|They|I|This|That|Now|In|For|However)\b)
    )""",
    re.VERBOSE,
)
_INNER_STOP = re.compile(r"[.?!]\S{,3}\s+\S")
_PARAGRAPH = re.compile(r"\n[^\S\n]*\n")


def segment(document: Document) -> tuple[str, list[list[Span]]]:
    """The text with what is not prose blanked out, and each run's sentences as spans of it."""
    text = _CITATION.sub(blank, document.text)
    turns = [0, *document.turns, len(text)]
    if document.spoken:
        text = text.replace("\n", " ")
        turns += [m.end() for pattern in (_LYRICS, _OTHER_VOICE) for m in pattern.finditer(text)]
        text = _STAGE_NOTE.sub(blank, _LYRICS.sub(blank, text))
        text = _NOTE_BETWEEN.sub(blank, text)
        if labels := [match.start("label") for match in _SPEAKER.finditer(text)]:
            turns += labels
            text = _SPEAKER.sub(blank, text)
    return text, [list(_sentences(text, start, end)) for start, end in pairwise(sorted(turns))]


def _sentences(text: str, start: int, end: int) -> Iterator[Span]:
    cuts = {start, end, *(match.end() for match in _PARAGRAPH.finditer(text, start, end))}
    cuts.update(match.end() for match in _SURE_END.finditer(text, start, end))
    # Punkt is slow, so it decides only the few stops that are left in doubt.
    for left, right in pairwise(sorted(cuts)):
        if _INNER_STOP.search(text, left, right):
            cuts.update(left + stop for _, stop in _PUNKT.span_tokenize(text[left:right]))
    for left, right in pairwise(sorted(cuts)):
        piece = text[left:right]
        if any(map(str.isalnum, piece)):
            yield right - len(piece.lstrip()), left + len(piece.rstrip())
