"""Telling users why a text cannot give pairs, rather than giving them none."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from augment.discourse.errors import UserError
from augment.discourse.text import words
from augment.extraction.transcripts.documents import Document

SAMPLE = 2000
"""Characters. Only a text that starts badly is read to its end."""
FEWEST_LETTERS, FEWEST_WORDS = 60, 20
"""A shorter text may have no common word, or no full stop, by chance."""
ENGLISH, STOPS = 0.05, 0.005
"""The least shares of common English words and of stops. Talks have about 0.3 and 0.06."""

NOT_ENGLISH = "is not in English, and only English connectives are known"
UNPUNCTUATED = (
    "has no sentence punctuation, so its sentences cannot be found. Use captions that have it, "
    "or restore it with a punctuation model"
)
# Common in English, and no common word of its neighbours: "in", "is" and "was" would not do.
_ENGLISH = """the and to that it you this with for are have has had they not be been but what there
from at by or if can would will about which when who how our my your his their its she them were
just because some all one out up more than then very those these many however"""
_COMMON = frozenset(_ENGLISH.split())
_UNSPOKEN = re.compile(r"\([^()]{,60}\)|\[[^\[\]]{,60}\]|[♫♪][^♫♪]{,300}[♫♪]")


def only(documents: Iterable[Document], origin: str) -> Iterator[Document]:
    """The documents that can be mined. The others are an error if they are all there is."""
    faults: Counter[str] = Counter()
    first: dict[str, str] = {}
    kept = False
    for document in documents:
        if fault := _fault(document.text[:SAMPLE]) and _fault(document.text):
            faults[fault] += 1
            first.setdefault(fault, document.name)
        elif any(map(str.isalnum, document.text)):
            kept = True
            yield document
    reasons = [
        f"The text of {first[fault]}{f' and {n - 1:,} more' if n > 1 else ''} {fault}."
        for fault, n in faults.items()
    ]
    if not kept:
        raise UserError(" ".join(reasons) or f"{origin} holds no text. Check the path.")
    for reason in reasons:
        logging.getLogger(__name__).warning("Left out: %s", reason)


def _fault(text: str) -> str | None:
    text = _UNSPOKEN.sub(" ", text)
    said = words(text)
    letters = sum(map(len, filter(str.isalpha, said)))
    if letters >= FEWEST_LETTERS and sum(map(_COMMON.__contains__, said)) < ENGLISH * len(said):
        return NOT_ENGLISH
    if len(said) >= FEWEST_WORDS and sum(map(text.count, ".?!")) < STOPS * len(said):
        return UNPUNCTUATED
    return None
