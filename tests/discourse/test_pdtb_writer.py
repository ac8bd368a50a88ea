import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from augment.discourse.formats import jsonl, pdtb, pdtb_writer
from augment.discourse.relation import Relation
from augment.discourse.text import normalise
from tests.conftest import write_pdtb

CAUSE, CONTRAST = "Contingency.Cause.Reason", "Comparison.Contrast"
TEXT = st.text("ab é中😀|.,'\n", max_size=12).map(lambda text: normalise(f"So {text}"))
RELATIONS = st.builds(
    Relation,
    id=st.text(max_size=3),
    document=st.sampled_from(["a", "A", "wsj_0001", "../up", "https://x.org/a?b", "n.xml", ".h"]),
    type=st.sampled_from(["Implicit", "Explicit", "AltLex"]),
    split=st.sampled_from(["train", "dev"]),
    arg1=TEXT,
    arg2=TEXT,
    before=st.just("") | TEXT,
    connective=st.sampled_from(["", "so", "as a result", "a|b"]),
    senses=st.sampled_from([{CAUSE: 1}, {CAUSE: 0.5, CONTRAST: 0.5}, {CAUSE: 0.3, CONTRAST: 0.7}]),
    arg2_first=st.booleans(),
    stripped=st.booleans(),
)


def unplaced(relations):
    """Offsets count in the exported texts, so they alone may differ."""
    bare = (replace(r, arg1_spans=(), arg2_spans=(), connective_spans=()) for r in relations)
    return sorted(bare, key=lambda relation: relation.document)


@settings(max_examples=20)
@given(st.lists(RELATIONS, min_size=1, max_size=6))
def test_what_is_written_is_read_back_and_the_stand_off_files_alone_hold_the_pairs(relations):
    with tempfile.TemporaryDirectory() as scratch:
        pdtb_writer.write(relations, root := Path(scratch) / "corpus")
        assert unplaced(pdtb.read(root).relations) == unplaced(relations)
        (root / "extras.json").unlink()
        plain = pdtb.read(root).relations

    def core(r):
        tops = sorted(s for s, share in r.senses.items() if share >= 0.5)
        return r.type, r.arg1, r.arg2, r.arg2_first, tops

    assert sorted(map(core, plain)) == sorted(map(core, relations))


def test_a_sense_that_is_changed_in_another_tool_wins_over_the_votes(tmp_path):
    voted = {"senses": {CAUSE: 0.7, CONTRAST: 0.3}, "provenance": {"method": "soft"}}
    pair = Relation(id="p", document="d", split="dev", arg1="It rained.", arg2="We left.", **voted)
    pdtb_writer.write([pair], root := tmp_path / "corpus")
    (root / "gold/00/d").write_text((root / "gold/00/d").read_text().replace(CAUSE, CONTRAST))
    assert unplaced(pdtb.read(root).relations) == [
        replace(pair, senses={CONTRAST: 1}, provenance={})
    ]


def test_the_pdtb_annotator_finds_its_folders_offsets_and_spellings(tmp_path):
    named = ["Contingency.Cause.NegResult", "Contingency.Negative-condition.Arg1-as-negCond"]
    pairs = [
        Relation(document="d", arg1="It 😀 rained.", arg2=f"We left {n}.", senses={sense: 1})
        for n, sense in enumerate(named)
    ]
    pdtb_writer.write(pairs, root := tmp_path / "corpus")
    lines = [line.split("|") for line in (root / "gold/00/d").read_text().splitlines()]
    assert [(line[8], line[14], line[20]) for line in lines] == [
        ("Contingency.Cause.Negative-result", "0..13", "14..24"),
        ("Contingency.Negative-condition.Arg1-as-negcond", "26..39", "40..50"),
    ]
    (root / "extras.json").unlink()
    assert [(r.arg2, r.arg2_spans, *r.senses) for r in pdtb.read(root).relations] == [
        ("We left 0.", ((13, 23),), named[0]),
        ("We left 1.", ((38, 48),), named[1]),
    ]


def test_a_corpus_that_counts_an_emoji_as_one_is_read_too(tmp_path):
    relation = ("Implicit", "so", "Result", "It rained", "We left")
    write_pdtb(tmp_path, "d", "😀 😀 It rained. We left.", relation)
    for _ in ("in a section", "as version 0.2 exported it"):
        assert [(r.arg1, r.arg2) for r in pdtb.read(tmp_path).relations] == [relation[3:]]
        for file in tmp_path.glob("*/00/d"):
            file.rename(file.parents[1] / "d")


def test_a_corpus_is_exported_and_imported_again_unchanged(cli, workspace, sample, tmp_path):
    options = ["--corpus", "sample", "--output", root := tmp_path / "out"]
    assert "--format pdtb" in cli.error("export", *options)
    cli("export", *options, "--format", "pdtb")
    assert "exists already" in cli.error("export", *options, "--format", "pdtb")
    cli("import", "--source", "pdtb", root, "--name", "again")
    first, again = (workspace.corpora.find(n) / "relations.jsonl" for n in ("sample", "again"))
    assert unplaced(jsonl.load(again)) == unplaced(jsonl.load(first))
