"""Fit the miner's shipped weights again, on the training part of a corpus in PDTB format.

`python -m augment.selection.refitting CORPUS SPLITS SPACY_MODEL` takes about two minutes on GDTB.
"""

import sys

from augment.extraction.explicit import boundaries, fitting, reranker, tagger_fitting
from augment.selection.mining import word_reader

if __name__ == "__main__":
    import spacy

    corpus, splits, spacy_model = sys.argv[1:]
    parser = spacy.load(spacy_model, exclude=["ner", "lemmatizer"])
    examples = fitting.training_examples(corpus, splits)
    fitting.fit_scorer(examples).save(boundaries.WEIGHTS)
    tagger_fitting.fit(examples, word_reader(), parser).save(reranker.WEIGHTS)
