"""What the miner learns from corrected boundaries: `python benchmarks/corrections.py DATA`.

A team is served pairs from half of the documents, and corrects some of those that it would have cut
differently. The score is the share of pairs from the other half that need no correction.
"""

import sys
from dataclasses import replace
from itertools import accumulate, islice
from pathlib import Path

import msgspec
import numpy as np

from augment.discourse import splits
from augment.discourse.formats import pdtb
from augment.discourse.relation import draw
from augment.extraction import passages
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import adapting, examples, matching, reranker
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts import documents
from augment.model.words import WordReader

DATA = Path(sys.argv[1])
TALKS = 500
DILIGENCE = 0.7
"""The share of the pairs that it would have cut differently that a team bothers to correct."""


def candidates_in(miner, texts):
    provisional = replace(miner, provisional=1)
    return [pair for text in texts for pair in provisional(passages.read(text))]


def simulated(choose):
    """A team on TED that wants the shortest or the longest arguments that the miner allows."""
    miner = Miner(lexicon.load(), "ted")
    talks = documents.read([DATA / "ted" / "transcripts.csv"], spoken=True)
    candidates, wanted = candidates_in(miner, islice(talks, TALKS)), {}
    for candidate in candidates:
        passage, spans = candidate.occurrence(miner)
        best = spans[np.argmax(miner.scorer([spans])[:, 0])]
        alike = [proposal for proposal in spans if proposal.shape == best.shape]
        chosen = choose(alike, key=lambda p: len(p.arg1.words) + len(p.arg2.words))
        if len(alike) > 1 and (pair := miner.pair(chosen, 1, passage)):
            wanted[place(pair)] = pair
    return miner, candidates, wanted


def gdtb():
    """A team that wants the gold arguments of GDTB's dev part, as the shipped weights expect."""
    miner, corpus = Miner(lexicon.load(), "text", everything=True), pdtb.read(DATA / "gdtb")
    split_of = splits.splitter(str(DATA / "gdtb" / "splits.md"))
    texts = [documents.Document(name, text, False) for name, text in corpus.documents.items()]
    candidates = candidates_in(miner, (text for text in texts if split_of(text.name) == "dev"))
    return miner, candidates, {place(r): r for r in corpus.relations if r.type == "Explicit"}


def place(pair):
    return pair.document, pair.connective_spans


def is_wanted(pair, wanted):
    return matching.overlap(pair.arg1, pair.arg2, wanted[place(pair)]) >= examples.EXACT


def curated(pair, wanted):
    if place(pair) not in wanted or is_wanted(pair, wanted) or draw(pair.id, "") > DILIGENCE:
        return pair
    provenance = {**pair.provenance, "corrected": True}
    return msgspec.structs.replace(wanted[place(pair)], provenance=provenance)


def measure(title, miner, candidates, wanted, read):
    shipped = reranker.load()
    first = [pair for pair in candidates if draw(pair.document, "half") < 0.5]
    rest = [
        pair for pair in candidates if draw(pair.document, "half") >= 0.5 and place(pair) in wanted
    ]
    labelled = [curated(pair, wanted) for pair in shipped(miner, read, first)]
    so_far = list(accumulate("corrected" in pair.provenance for pair in labelled))
    for corrections in (0, 5, 15, 50):
        seen = [pair for pair, count in zip(labelled, so_far, strict=True) if count <= corrections]
        served = adapting.adapt(shipped, miner, read, seen)(miner, read, rest)
        right = sum(is_wanted(pair, wanted) for pair in served)
        print(f"{title}, {corrections} corrections in {len(seen)} pairs: {right} of {len(served)}")


if __name__ == "__main__":
    reader = WordReader(reranker.ENCODER, reranker.LAYER)
    measure("shortest", *simulated(min), reader)
    measure("longest", *simulated(max), reader)
    measure("GDTB dev", *gdtb(), reader)
