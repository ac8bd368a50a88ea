"""Choosing natural pairs from all of a text."""

import random

import pytest
from distributed import LocalCluster

import augment
from augment.annotator.queue import intake
from augment.discourse.formats import jsonl
from augment.model.skimming import Skimmer
from augment.selection import scans, suggestions
from tests.annotator.conftest import CAUSE, Team
from tests.augment.conftest import configure
from tests.conftest import STRIPPED

WHO = ("We", "The crew", "My neighbours", "The old pilots", "They")
DID = ("counted", "painted", "sold", "watched", "repaired", "lost")
WHAT = ("red boats", "small kites", "wooden chairs", "tall masts", "paper lamps")
PAIRS = 600


@pytest.fixture
def extract(cli, workspace, sample, tiny, tmp_path, monkeypatch):
    """With a model, on twenty talks. Two senses want ten pairs each."""
    quota = "[quota]\nbelow = 0\nsenses = { Cause = 10, Conjunction = 10 }"
    configure(workspace, f"[training]\nencoder = '{tiny}'\n[annotation]\noverlap = 1\n{quota}")
    cli("train", "--corpus", "sample")
    (talks := tmp_path / "talks").mkdir()
    pick = random.Random(0).choice
    for talk in range(20):
        numbers = range(100 * talk + 2, 100 * talk + 33)
        lines = (f"{pick(WHO)} {pick(DID)} {n} {pick(WHAT)} that year." for n in numbers)
        (talks / f"{talk}.txt").write_text(" ".join(lines))
    monkeypatch.setattr(scans, "PART", 128)
    monkeypatch.setattr(suggestions, "FIRST_READ", 100)
    monkeypatch.setattr(suggestions, "LEAST_LIKELY", 0.1)

    def extract(*options, sample=0, **how):
        return cli(
            "extract", "--source", "ted", talks, "--sample", sample, "--json", *options, **how
        )

    return extract


@pytest.fixture
def skimmed(monkeypatch):
    """The sizes of the parts that get skimmed in this process."""
    sizes, skim = [], Skimmer.__call__
    monkeypatch.setattr(Skimmer, "__call__", lambda s, ps: (sizes.append(len(ps)), skim(s, ps))[1])
    return sizes


def queue(workspace):
    with workspace.reading() as session:
        return intake.keys(session)


def test_with_a_model_all_the_text_is_scanned_and_the_best_pairs_found(
    extract, workspace, tmp_path
):
    assert extract("--no-implicit").json["queued"] == 0
    extract("--implicit", "--output", file := tmp_path / "all.jsonl")
    best = {}
    for pair in sorted(jsonl.load(file), key=lambda pair: -pair.confidence):
        best.setdefault(pair.main_sense, []).append(pair.id)
    expected = {key for keys in best.values() for key in keys[:10]}
    result = extract().json
    assert (result["scanned"], result["suggested"]) == (PAIRS, len(expected))
    assert len(expected & queue(workspace)) >= 0.85 * len(expected) > 8
    assert extract().json["queued"] == 0


def test_people_can_label_during_a_scan_and_a_stopped_one_goes_on(
    extract, workspace, skimmed, monkeypatch
):
    skim = Skimmer.__call__

    def stop_at_the_third(skimmer, pairs):
        if len(skimmed) == 2:
            assert len(Team(workspace.database_url).browser("ana").api("next").json["pairs"]) > 0
            raise KeyboardInterrupt
        return skim(skimmer, pairs)

    with monkeypatch.context() as patch:
        patch.setattr(Skimmer, "__call__", stop_at_the_third)
        extract(sample=30, code=130)
    assert len(queue(workspace)) == 30
    assert extract(sample=30).json["scanned"] == sum(skimmed) == PAIRS


def test_a_damaged_part_is_passed_over_and_then_skimmed_again(cli, extract, workspace, skimmed):
    extract()
    parts, file = len(skimmed), min((workspace.cache / "scans").glob("*.parquet"))
    file.write_bytes(file.read_bytes()[:-50])
    cli("rank")
    extract()
    assert len(skimmed) == parts + 1


def test_new_text_at_the_front_leaves_the_later_parts_as_they_are(extract, skimmed, tmp_path):
    extract()
    skimmed.clear()
    (tmp_path / "talks" / "0.0.txt").write_text("We sold the old boat. The crew went home.")
    assert extract().json["scanned"] == PAIRS + 1
    assert 0 < sum(skimmed) < PAIRS / 2


def test_a_later_model_chooses_from_the_same_scan_unless_it_is_withdrawn(
    cli, extract, workspace, skimmed
):
    batch, first = extract().json["batch"], queue(workspace)
    cli("train", "--corpus", "sample", "--name", "other", "--set", "layers=0.3")
    cli("withdraw", batch)
    cli("rank", "other")
    assert queue(workspace) == first
    cli("withdraw", batch, "--undo")
    cli("rank")
    assert queue(workspace) > first and sum(skimmed) == PAIRS
    assert augment.withdraw(workspace, batch).pairs == len(queue(workspace))


def test_labelled_pairs_make_room_and_reserved_documents_give_none(cli, extract, workspace):
    extract(sample=100)
    cli("reserve", "--share", 0.5)
    Team(workspace.database_url).work("ana", "no-relation")
    before = queue(workspace)
    cli("rank")
    with workspace.reading() as session:
        pairs = intake.ever_queued(session)
    new = {pair.document for pair in pairs if pair.id not in before}
    assert new and new.isdisjoint(pair.document for pair in pairs if pair.split == "test")


def test_a_cluster_skims_as_this_machine_does(extract, workspace, skimmed):
    with LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        assert extract("--scheduler", cluster.scheduler_address).json["suggested"]
    assert extract().json["queued"] == 0 and skimmed == []


def test_the_first_model_learns_from_unreviewed_pairs(cli, workspace, queued, tiny):
    train = ("train", "--corpus", "sample", "--encoder", tiny, "--json")
    first, second, asked = cli(*train).json, cli(*train).json, cli(*train, "--weak").json
    assert first["unreviewed"] == asked["unreviewed"] > 0 == second["unreviewed"]
    assert [run["settings"]["prior_correction"] for run in (first, second)] == [0.4, None]


def test_a_later_sample_takes_in_the_pairs_that_a_model_had_chosen(extract, workspace):
    assert extract().json["suggested"]
    extract("--no-implicit", sample=PAIRS)
    with workspace.reading() as session:
        assert sum(pair.drawn_at_random for pair in intake.ever_queued(session)) == PAIRS


def test_a_new_database_does_not_inherit_a_scan(cli, extract, workspace):
    extract()
    for file in workspace.path.glob("augment.db*"):
        file.unlink()
    cli(*STRIPPED, "--no-implicit", "--sample", 5)
    assert list(scans.kept(augment.Workspace(workspace.path))) == []


def test_suggestions_that_are_offered_again_do_not_fill_a_second_quota(workspace):
    configure(workspace, "[quota]\nsenses = { Cause = 3 }")
    guess = {"senses": {CAUSE: 1}, "provenance": {"suggested_by": "rule"}}
    pairs = [augment.Relation(arg1=f"We had {n} hives", arg2="to sell.", **guess) for n in range(9)]
    assert [augment.enqueue(workspace, pairs).queued for _ in range(2)] == [3, 0]
