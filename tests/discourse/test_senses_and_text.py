import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from augment.annotator.answers.keys import keys
from augment.discourse import senses
from augment.discourse.text import _rewritten, is_withheld, normalise, words


def test_the_hierarchy_and_the_label_sets_have_their_published_sizes():
    assert (len(senses.LEVEL1), len(senses.LEVEL2)) == (4, 22)
    sets = {name: set(labels.level2) for name, labels in senses.LABEL_SETS.items()}
    assert {name: len(s) for name, s in sets.items()} == {"costa": 14, "kim": 14, "cai": 16}
    assert sets["costa"] ^ sets["kim"] == {"Comparison.Similarity", "Contingency.Cause+Belief"}


@pytest.mark.parametrize("labels", senses.LABEL_SETS.values())
def test_every_answer_has_a_key_of_its_own(labels):
    assert len(set(keys(labels).values()) - set("uklph./")) == len(labels.level2) + 3


@pytest.mark.parametrize(
    ("spelling", "sense"),
    [
        (" contingency.cause+belief.Reason+belief", "Contingency.Cause+Belief.Reason+Belief"),
        ("Expansion.Exception.Arg2-as-except", "Expansion.Exception.Arg2-as-excpt"),
        ("Contingency.Negative-cause.NegResult", "Contingency.Cause.NegResult"),
        ("arg2-as-detail", "Expansion.Level-of-detail.Arg2-as-detail"),
        ("Cmparison.Concession", "Comparison.Concession"),
        ("Q/A", None),
    ],
)
def test_spellings(spelling, sense):
    assert senses.find(spelling) == sense


def test_restricting_renormalises():
    shares = {
        "Expansion.Disjunction": 0.5,
        "Contingency.Cause.Reason": 0.375,
        "Expansion.Manner": 0.125,
    }
    assert senses.label_set("costa").restrict(shares) == {
        "Contingency.Cause.Reason": 0.75,
        "Expansion.Manner": 0.25,
    }


@pytest.mark.parametrize(
    ("tokenised", "prose"),
    [
        ("It does n't work , does it ?", "It doesn't work, does it?"),
        ("She ’s a well - known “ fixer ” ( aged 40 ) .", 'She\'s a well-known "fixer" (aged 40).'),
        ('He said " no " and paid $ 5 .', 'He said "no" and paid $5.'),
        ("We 're gon na wait -- a bit", "We're gonna wait — a bit"),
    ],
)
def test_tokenised_text_and_prose_come_out_the_same(tokenised, prose):
    assert normalise(tokenised) == normalise(prose) == prose
    assert words(tokenised.replace("gon na", "gonna")) == words(prose)


@given(st.text("ab .,'\"“”()-—\n$"))
def test_normalising_keeps_every_letter(text):
    assert "".join(words(normalise(text))) == "".join(words(text))


@given(st.text(st.characters(codec="ascii")))
def test_ascii_text_has_the_same_words_beside_other_text(text):
    assert words(f"{text} café") == [*words(text), "café"]


MARKS = [*",.;?%)]([$£-—–\"'“”’\0\xad\n", *" " * 12, "a", "s", "n't", "gon", "na", "Ta", "got", "é"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(MARKS), max_size=8).map("".join))
def test_skipping_normal_text_changes_no_result(text):
    assert normalise(text) == _rewritten(text)


def test_withheld_text():
    assert is_withheld("___ __ , _") and not is_withheld("a ___ b")
