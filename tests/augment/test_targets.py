"""The senses that a study collects."""

import pytest

from augment import Workspace, backup, extract, restore, set_targets
from augment.annotator.queue import intake
from augment.discourse.formats import jsonl
from augment.selection import quotas
from tests.annotator.conftest import CONTRAST
from tests.augment.conftest import configure
from tests.augment.test_own_text import upcoming
from tests.conftest import STRIPPED

CONCESSION = "Comparison.Concession"
QUICK = {"sample": 0, "implicit": False, "check": False}


@pytest.fixture
def text(tmp_path):
    lines = [
        f"The crew had loaded {n} crates onto the ferry. {connective} the captain kept all {n} "
        "passengers waiting on the quay."
        for n, connective in enumerate(["Nevertheless,"] * 3 + ["But"] * 20, 10)
    ]
    (file := tmp_path / "ferry.txt").write_text("\n\n".join(lines))
    return file


def test_the_queue_and_the_unreviewed_pairs_follow_the_senses_that_were_named(cli, workspace):
    before = cli(*STRIPPED, "--json").json["senses"]
    assert sum(bool(row["queued"]) for row in before.values()) > 2
    cli(*STRIPPED, "--senses", "contrast, Concession")
    cli(*STRIPPED)
    assert quotas.targets(workspace) == [CONCESSION, CONTRAST]
    assert {pair.sense for pair in upcoming(workspace)} == {CONCESSION, CONTRAST}
    with workspace.reading() as session:
        unreviewed = intake.unreviewed(session, quotas.rules(workspace))
    assert {pair.main_sense for pair in unreviewed} == {CONCESSION, CONTRAST}
    cli(*STRIPPED, "--senses", "rare")
    assert quotas.targets(workspace) == [sense for sense, row in before.items() if row["want"]]


@pytest.mark.parametrize(("quota", "next_best"), [(3, {}), (8, {"but": 5})])
def test_the_next_best_connective_takes_only_the_places_left(workspace, text, quota, next_best):
    configure(workspace, f"[quota.senses]\nConcession = {quota}\nManner = 9")
    summary = extract(workspace, "text", [text], senses=["Concession"], **QUICK)
    assert (summary.queued, summary.next_best) == (quota, next_best)
    assert quotas.targets(workspace) == [CONCESSION]


def test_targets_share_a_connective_that_signals_both(workspace, text):
    set_targets(workspace, "Concession,Contrast")
    senses = extract(workspace, "text", [text], **QUICK).senses
    assert senses[CONCESSION].queued > senses[CONTRAST].queued > 0


def test_a_backup_carries_the_targets(workspace, text, tmp_path):
    extract(workspace, "text", [text], senses="Contrast", **QUICK)
    backup(workspace, file := tmp_path / "backup.db")
    restore(restored := Workspace(tmp_path / "restored"), file)
    assert quotas.targets(restored) == [CONTRAST]


def test_only_an_extract_that_queues_changes_the_targets(cli, workspace, tmp_path):
    assert "Did you mean 'Contrast'" in cli.error(*STRIPPED, "--senses", "Contarst")
    cli.error("extract", "--source", "text", tmp_path / "missing", "--senses", "Contrast")
    cli(*STRIPPED, "--senses", "Contrast", "--output", file := tmp_path / "pairs.jsonl")
    assert all(CONTRAST in pair.senses for pair in jsonl.load(file)) and jsonl.load(file)
    assert not workspace.targets_file.exists()
