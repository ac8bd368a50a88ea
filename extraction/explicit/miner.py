"""From a document to its stripped explicit relations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from msgspec.structs import replace

from augment.discourse import stripping
from augment.discourse.relation import Relation, digest
from augment.discourse.text import is_withheld, words
from augment.extraction import grammar
from augment.extraction.connectives.lexicon import Connective, Lexicon
from augment.extraction.explicit import boundaries, screening
from augment.extraction.explicit.arguments import Proposal, Sentence, propose
from augment.extraction.transcripts import sentences
from augment.extraction.transcripts.documents import Document

THRESHOLD = 0.5
"""The least confidence when mining everything; set on GDTB's dev documents."""
INTERJECTION = 12


@dataclass(frozen=True)
class Miner:
    lexicon: Lexicon
    source: str
    everything: bool = False
    """Mine every connective in the lexicon, and keep pairs that are not worth labelling."""
    judge: boundaries.Judge = field(default_factory=boundaries.load)

    def __call__(self, document: Document) -> list[Relation]:
        text, runs = sentences.segment(document)
        found = [
            proposal
            for proposal in proposals(text, runs, self.lexicon, self.everything)
            if self.everything or screening.is_plain_use(proposal, document.spoken)
        ]
        if not found:
            return []
        scored = zip(found, self.judge(found).tolist(), strict=True)
        pairs = []
        for _, rivals in groupby(scored, key=lambda item: item[0].connective):
            best, (confidence, _) = max(rivals, key=lambda item: item[1][0] + item[1][1] / 2)
            least = screening.threshold(best)
            if confidence >= (min(least, THRESHOLD) if self.everything else least):
                pairs.append(self.stripped(_located(best, document, confidence), text, best.entry))
        # "But instead" gives one pair twice, and the second connective says more about it.
        return list({(p.arg1, p.arg2): p for p in pairs if p}.values())

    def from_gold(self, relation: Relation, text: str) -> Relation | None:
        """Strip a corpus's own explicit relation, if its connective is one to mine."""
        entry = self.lexicon.entries.get(relation.connective)
        if not entry or len(relation.connective_spans) != 1:
            return None
        if not (self.everything or entry.default):
            return None
        gold = replace(relation, confidence=1.0, provenance={"corpus_senses": relation.senses})
        return self.stripped(gold, text, entry)

    def stripped(self, relation: Relation, text: str, entry: Connective) -> Relation | None:
        pair = stripping.strip(relation, text, finite=entry.finite)
        if any(is_withheld(argument) or not words(argument) for argument in (pair.arg1, pair.arg2)):
            return None
        if not (self.everything or screening.stands_alone(pair, finite=entry.finite)):
            return None
        return replace(
            stripping.with_context(pair, text),
            id=pair_id(pair),
            split="train",
            source=self.source,
            senses=entry.senses,
        )


def pair_id(pair: Relation) -> str:
    """From the words alone, so that a pair has one id whatever file it was found in."""
    return digest(*(" ".join(words(argument)) for argument in (pair.arg1, pair.arg2)))


def proposals(
    text: str, runs: list[list[tuple[int, int]]], lexicon: Lexicon, everything: bool
) -> Iterator[Proposal]:
    for run in runs:
        previous = None
        for span in run:
            sentence = Sentence(text, span)
            if everything or lexicon.may_hold_default(text, span):
                for start, end, entry in lexicon.matches(sentence.words):
                    if everything or entry.default:
                        yield from propose(entry, sentence.part(start, end), previous)
            # "Yeah." and "Right?" do not part a sentence from the one before. "It rained." does.
            if span[1] - span[0] > INTERJECTION or grammar.is_clause(sentence.classes):
                previous = sentence


def _located(proposal: Proposal, document: Document, confidence: float) -> Relation:
    return Relation(
        document=document.name,
        type="Explicit",
        arg1="",
        arg2="",
        connective=proposal.entry.connective,
        arg2_first=proposal.shape == "later",
        arg1_spans=(proposal.arg1.span,),
        arg2_spans=stripping.without(proposal.arg2.span, proposal.connective.span),
        connective_spans=(proposal.connective.span,),
        confidence=round(confidence, 3),
    )
