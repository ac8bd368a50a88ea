"""Neighbouring sentences that no connective joins: where natural implicit relations are."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import pairwise

from msgspec.structs import replace

from augment.discourse import stripping
from augment.discourse.relation import Relation, digest
from augment.discourse.text import cut
from augment.extraction import grammar
from augment.extraction.connectives.lexicon import Lexicon
from augment.extraction.explicit import screening
from augment.extraction.explicit.arguments import Sentence
from augment.extraction.explicit.miner import pair_id
from augment.extraction.transcripts import sentences
from augment.extraction.transcripts.documents import Document


def sample(
    documents: Iterable[Document], lexicon: Lexicon, source: str, size: int
) -> list[Relation]:
    """Drawn evenly from all the text. A larger sample holds every pair of a smaller one."""
    drawn: list[tuple[int, str, Relation]] = []
    ids = set()
    for document in documents:
        text, runs = sentences.segment(document)
        for first, second in _neighbours(text, runs):
            # Lots are drawn first, which spares nearly every sentence from being read.
            lot = int(digest(text[first.span[0] : second.span[1]]), 16)
            if len(drawn) == size and lot <= drawn[0][0]:
                continue
            pair = _unjoined(first, second, lexicon)
            if pair and pair.id not in ids:
                ids.add(pair.id)
                entry = (lot, pair.id, replace(pair, document=document.name, source=source))
                (heapq.heappush if len(drawn) < size else heapq.heapreplace)(drawn, entry)
    return [pair for _, _, pair in sorted(drawn, reverse=True)]


def _neighbours(
    text: str, runs: list[list[tuple[int, int]]]
) -> Iterator[tuple[Sentence, Sentence]]:
    for run in runs:
        yield from pairwise(Sentence(text, span) for span in run)


def _unjoined(first: Sentence, second: Sentence, lexicon: Lexicon) -> Relation | None:
    if second.classes[0] in grammar.OPENERS or second.words[-1] == "?":
        return None
    # An adverbial can point back at the first sentence from anywhere in the second.
    if any(entry.kind == "adverbial" for _, _, entry in lexicon.matches(second.words)):
        return None
    arg1, arg2 = (cut(sentence.text, [sentence.span]) for sentence in (first, second))
    pair = Relation(
        split="train", arg1=arg1, arg2=arg2, arg1_spans=(first.span,), arg2_spans=(second.span,)
    )
    if not screening.stands_alone(pair):
        return None
    return replace(stripping.with_context(pair, first.text), id=pair_id(pair))
