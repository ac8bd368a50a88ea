import pytest
from hypothesis import given
from hypothesis import strategies as st

from augment.discourse import stripping
from augment.discourse.relation import Relation
from augment.discourse.text import words


def stripped(marked):
    """Arg2 of a sentence that has its connective between bars."""
    left, connective, _ = marked.split("|")
    text, gap = marked.replace("|", ""), (len(left), len(left) + len(connective))
    spans = stripping.without((0, len(text)), gap)
    relation = Relation(arg1="", arg2="", arg2_spans=spans, connective_spans=(gap,))
    return stripping.strip(relation, text).arg2


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("If, |on the other hand|, you have bees, stay.", "If you have bees, stay."),
        ("If you take, |for example|, the bee, it flies.", "If you take the bee, it flies."),
        ("If it rains, |however|, we stay, of course.", "If it rains, we stay, of course."),
        ("When 1,000 swarm, |however|, the hive is lost.", "When 1,000 swarm, the hive is lost."),
        ("In Fiji, |for example|, bees are rare.", "In Fiji, bees are rare."),
        ("In, |for example|, Fiji, bees are rare.", "In Fiji, bees are rare."),
        ("In the case of, |for example|, bees, it works.", "In the case of bees, it works."),
        ("In Fiji we keep, |for example|, bees.", "In Fiji we keep bees."),
        ("So think, |for instance|, of a bee.", "Think of a bee."),
        ("It is dark, |however|, so take a lamp.", "It is dark, so take a lamp."),
        ("The bees — |however| — left.", "The bees — left."),
        ("The bees (|however|) left.", "The bees left."),
    ],
)
def test_the_gap_leaves_no_scar(marked, expected):
    assert stripped(marked) == expected


def test_a_corpus_argument_loses_the_commas_around_its_gap():
    pair = stripping.tidied(Relation(arg1="It is — — odd", arg2="So think,, of a bee"))
    assert (pair.arg1, pair.arg2) == ("It is — odd.", "Think of a bee.")


SIDE = st.lists(st.sampled_from(["If", "in", "we", "bees", ",", ",", ";", "—", ":"]), max_size=6)


@given(SIDE, SIDE)
def test_no_two_pauses_meet_and_every_word_stays(left, right):
    arg2 = stripped(" ".join([*left, "|however|", *right]))
    assert words(arg2) == words(" ".join(left + right))
    marks = arg2.replace(" ", "")
    assert not any(a + b in marks for a in ",;:—" for b in ",;:—.")
