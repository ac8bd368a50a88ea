from dataclasses import replace

import msgspec
import numpy as np
import pytest

from augment.discourse import stripping
from augment.discourse.formats import pdtb
from augment.extraction import passages
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import adapting, examples, reranker
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts.documents import Document
from augment.model.words import WordReader
from tests.conftest import write_pdtb

MINER = Miner(lexicon.load(), "test")
SHUT = "The shop was shut all week."


@pytest.fixture(scope="module")
def read():
    return WordReader(reranker.ENCODER, reranker.LAYER)


def candidates(text):
    return replace(MINER, provisional=1)(passages.read(Document("doc", text, True)))


@pytest.mark.parametrize(
    ("text", "arg2"),
    [
        (f"{SHUT} However, we bought our bread there.", "We bought our bread there."),
        ("You may have a flat roof. If so, you can keep bees.", "You can keep bees."),
        (f"{SHUT} Having said that, we bought our bread there.", "We bought our bread there."),
        (f"{SHUT} We bought our bread there, however.", "We bought our bread there."),
        (
            "Water need not be a problem. Some glues set under water, for instance.",
            "Some glues set under water.",
        ),
    ],
)
def test_a_whole_pair_passes(read, text, arg2):
    (pair,) = reranker.load()(MINER, read, candidates(text))
    assert pair.arg2 == arg2


@pytest.mark.parametrize(
    "text",
    [
        f"{SHUT} However, Miller's fine old bakery in the next street.",
        "The baker's old oven and a sack of flour. However, we bought our bread there.",
    ],
)
def test_a_fragment_that_the_rules_take_for_a_clause_is_dropped(read, text):
    assert candidates(text) and reranker.load()(MINER, read, candidates(text)) == []


def story(place, weather):
    return f"We walked to the {place}, and we stayed inside because the {weather} was very heavy."


def test_corrections_teach_where_a_team_starts_arg1(read):
    def arg1(model):
        return model(MINER, read, candidates(story("mill", "fog")))[0].arg1

    shipped = reranker.load()
    wanted = {"We stayed inside.": "We walked to the mill, and we stayed inside."}
    wanted |= {long: short for short, long in wanted.items()}
    corrected = []
    for place in ("farm", "school", "church", "station", "market", "castle"):
        for weather in ("rain", "snow"):
            text = story(place, weather)
            (pair,) = shipped(MINER, read, candidates(text))
            start = 0 if arg1(shipped) == "We stayed inside." else text.index("we stayed")
            spans = ((start, pair.arg1_spans[0][1]),)
            provenance = {**pair.provenance, "corrected": True}
            pair = msgspec.structs.replace(pair, arg1_spans=spans, provenance=provenance)
            corrected.append(stripping.strip(pair, text))
    assert arg1(adapting.adapt(shipped, MINER, read, corrected)) == wanted[arg1(shipped)]


def test_with_no_corrections_nothing_is_encoded():
    shipped = reranker.load()
    assert adapting.adapt(shipped, MINER, None, candidates(story("mill", "fog"))) is shipped


def test_what_torch_learns_is_saved_and_read_on_numpy(tmp_path, monkeypatch):
    import spacy

    from augment.extraction.explicit import tagger_fitting

    def read(texts):
        rows = [[np.random.default_rng(list(w.encode())).normal(size=16) for w in t] for t in texts]
        return [np.array(vectors, np.float32) for vectors in rows]

    text = "It was late, but we stayed on. It was late, so we went off to bed at once."
    for n in range(64):
        relation = ("Explicit", "but", "Contrast", "It was late", "we stayed on")
        write_pdtb(tmp_path, f"d{n}", text, relation)
    corpus = pdtb.read(tmp_path)
    labelled = list(examples.of_corpus(corpus, list(corpus.documents)))
    monkeypatch.setattr(reranker, "SHARE", 1)
    tagger_fitting.fit(labelled, read, spacy.blank("en"), passes=15).save(tmp_path / "r.npz")
    but, so = reranker.load(tmp_path / "r.npz").score(MINER, read, [e.spans for e in labelled[:2]])
    assert but.logits[:, 0].max() > 2 and so.logits[:, 0].max() < -2
