"""Neighbouring sentences that no connective joins: where natural implicit relations are."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

from augment.discourse.relation import Relation, digest
from augment.discourse.text import cut
from augment.extraction import grammar
from augment.extraction.connectives.lexicon import Lexicon
from augment.extraction.explicit import screening
from augment.extraction.explicit.arguments import Sentence
from augment.extraction.passages import Passage

Lot = tuple[str, Relation]
"""A pair, after the digest of its text. The highest digests are drawn."""


class Sample:
    """Drawn evenly from all the text. A larger sample holds every pair of a smaller one."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.floor = ""
        """A lot that is no higher than this can no longer be drawn."""
        self._lots: dict[str, Lot] = {}

    def add(self, lots: Iterable[Lot]) -> None:
        for lot, pair in lots:
            if pair.id not in self._lots or lot > self._lots[pair.id][0]:
                self._lots[pair.id] = lot, pair
        if len(self._lots) > 1.1 * self.size:
            drawn = self._drawn()
            self._lots, self.floor = {lot[1].id: lot for lot in drawn}, drawn[-1][0]

    def pairs(self) -> list[Relation]:
        """In random order."""
        return [pair for _, pair in self._drawn()]

    def _drawn(self) -> list[Lot]:
        return sorted(self._lots.values(), key=itemgetter(0), reverse=True)[: self.size]


def lots(passage: Passage, lexicon: Lexicon, source: str, floor: str) -> Iterator[Lot]:
    for second in passage.sentences:
        if first := second.before:
            # Lots are drawn first, which spares nearly every sentence from being read.
            lot = digest(passage.text[first.span[0] : second.span[1]])
            if lot > floor and (pair := _unjoined(first, second, lexicon, source)):
                yield lot, passage.placed(pair)


def _unjoined(first: Sentence, second: Sentence, lexicon: Lexicon, source: str) -> Relation | None:
    if grammar.word_class(second.words[0]) in grammar.OPENERS or second.words[-1] == "?":
        return None
    # An adverbial can point back at the first sentence from anywhere in the second.
    if any(entry.kind == "adverbial" for _, _, entry in lexicon.matches(second.words)):
        return None
    arg1, arg2 = (cut(sentence.text, [sentence.span]) for sentence in (first, second))
    pair = Relation(
        source=source, arg1=arg1, arg2=arg2, arg1_spans=(first.span,), arg2_spans=(second.span,)
    )
    return pair if screening.stands_alone(pair) else None
