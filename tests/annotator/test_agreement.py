import random

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from augment.annotator.agreement.alpha import Votes, alpha, raw_agreement
from augment.annotator.agreement.kappa import kappa
from augment.annotator.agreement.summary import summarise
from tests.annotator.conftest import CAUSE, CONTRAST

# Krippendorff (2011), example C: four observers, twelve units, seven values missing.
PUBLISHED = ["123321412...", "1233224125.3", ".3332342251.", "12332441251."]


def long_table(coders):
    rows = [(i, f"c{c}", v) for c, row in enumerate(coders) for i, v in enumerate(row) if v != "."]
    return pd.DataFrame(rows, columns=["item", "annotator", "label"])


def test_krippendorffs_published_example():
    estimate = alpha(Votes.of(long_table(PUBLISHED)))
    assert (round(estimate.value, 3), estimate.n) == (0.743, 11)
    assert estimate.low < 0.743 < estimate.high


@given(st.lists(st.text("123.", min_size=8, max_size=8), min_size=2, max_size=5))
def test_alpha_is_the_krippendorff_packages(coders):
    estimate = alpha(Votes.of(long_table(coders)))
    assume(estimate.value is not None)
    data = [[np.nan if value == "." else int(value) for value in row] for row in coders]
    assert estimate.value == pytest.approx(krippendorff.alpha(data, level_of_measurement="nominal"))


def test_the_interval_covers_the_truth_about_95_times_in_100():
    rng = random.Random(0)

    def covers():
        truth = rng.choices("abc", k=150)
        coders = [[v if rng.random() < 0.8 else rng.choice("abc") for v in truth] for _ in "12"]
        estimate = alpha(Votes.of(long_table(coders)))
        return estimate.low <= 0.8**2 <= estimate.high

    assert 178 <= sum(covers() for _ in range(200)) <= 198


def test_cohens_worked_example():
    # Cohen (1960), Table 2: 200 items, kappa .492.
    counts = {
        "aa": 88,
        "ab": 14,
        "ac": 18,
        "ba": 10,
        "bb": 40,
        "bc": 10,
        "ca": 2,
        "cb": 6,
        "cc": 12,
    }
    first, second = (
        pd.Series([cell[i] for cell, n in counts.items() for _ in range(n)]) for i in (0, 1)
    )
    assert round(kappa(first, second).value, 3) == 0.492
    assert kappa(first, second).value == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize(
    ("coders", "reason"),
    [(["11", "11"], "the same"), (["1.", ".2"], "two people"), ([], "two people")],
)
def test_an_undefined_alpha_says_why(coders, reason):
    estimate = summarise(long_table(coders)).alpha
    assert estimate.value is None and reason in estimate.reason


def test_raw_agreement_confusion_and_single_labels():
    table = long_table(["aabc", "abbc"])
    summary = summarise(table)
    assert raw_agreement(Votes.of(table)).value == 0.75
    assert summary.confusion["a"] == {"a": 1, "b": 1, "c": 0}
    assert summary.by_label["c"].alpha.value == 1


def test_level_1_merges_senses_of_one_class():
    summary = summarise(long_table([["reason", "contrast"], ["purpose", "concession"]]))
    assert summary.alpha.value <= 0 and summary.views["level 1"].value == 1


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace(",", ";").replace("\n", "\r\n"),
        lambda text: "Round 1, pilot\n\n" + text.upper().replace(",", "\t") + "\t\t\n\n",
        lambda text: text.replace("\n1,c0,x2", "\n1, C0 ,X2") + "0,c2,\n0,c0,x1\n",
    ],
)
def test_a_file_gives_the_same_however_it_was_saved(cli, tmp_path, dress):
    table = long_table(PUBLISHED)
    text = table.assign(label="x" + table["label"]).to_csv(index=False, lineterminator="\n")
    (file := tmp_path / "labels.csv").write_bytes(dress(text).encode())
    result = cli("agreement", "--from", file, "--json").json
    assert (round(result["alpha"]["value"], 3), result["annotators"]) == (0.743, 4)


def test_two_different_labels_from_one_person_are_refused(cli, tmp_path):
    (file := tmp_path / "labels.csv").write_text("item,annotator,label\n1,a,x\n1,a,y\n")
    message = cli.error("agreement", "--from", file)
    assert "labels.csv:2" in message and "labels.csv:3" in message


def test_the_headline_covers_every_pair_and_not_just_an_agreeable_start(team, cli):
    team.set(random_first=10, random_share=0)
    team.fill(30)
    team.work("ana", CAUSE, most=5)
    team.work("ben", CAUSE, most=5)
    team.work("ana", CONTRAST)
    team.work("ben", CONTRAST, most=5)
    team.work("ben", CAUSE)
    result = cli("agreement", "--json").json
    assert result["alpha"]["value"] < 0 and result["alpha"]["n"] == 30
    views = result["views"]
    assert (views["pairs served at random"]["value"], views["pairs served at random"]["n"]) == (
        1,
        10,
    )
    assert views["with the hint"]["n"] + views["without the hint"]["n"] == 30
