"""Retraining: what is compared, and what becomes the current model."""

import json
import random
import shutil

import pytest
from msgspec.structs import replace

from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.model.evaluation.comparison import Change, Comparison
from augment.model.training.trainer import Trainer
from augment.selection.admission import enqueue
from tests.annotator.conftest import CONTRAST, MANNER, Team
from tests.augment.conftest import configure


@pytest.fixture
def trainings(monkeypatch):
    """The training relations of every model that is trained."""
    train, log = Trainer.train, []

    def spy(self, settings, relations, dev):
        log.append(relations)
        return train(self, settings, relations, dev)

    monkeypatch.setattr(Trainer, "train", spy)
    return log


def test_retraining_says_what_is_missing(cli, workspace, queued):
    message = cli.error("retrain", "--corpus", "sample")
    assert "augment serve" in message and "--weak" in message
    assert workspace.runs.names() == []


def test_retraining_compares_four_models_and_keeps_the_one_it_scored(cli, labelled):
    result = cli("retrain", "--corpus", "sample", "--name", "after", "--json").json
    assert (result["added"], result["n"]) == ({CONTRAST: 5}, 38)
    assert list(result["arms"]) == ["baseline", "corrected", "control", "retrained"]
    for run, arm in (
        ("after", "retrained"),
        (cli("train", "--corpus", "sample", "--json").json["name"], "baseline"),
    ):
        scores = cli("evaluate", run, "--corpus", "sample", "--json").json["level2"]
        assert scores["macro_f1"] == result["arms"][arm]["macro_f1"]["mean"]
    assert "Verdict" in cli("retrain", "--corpus", "sample").out
    assert "already a run" in cli.error("retrain", "--corpus", "sample", "--name", "after")


def test_folds_score_every_relation_and_never_train_on_its_document(
    cli, workspace, sample, tiny, trainings
):
    pair = Relation(
        id="m",
        split="train",
        document="train-1",
        arg1="x y",
        arg2="z",
        senses={MANNER: 1},
        stripped=True,
    )
    enqueue(workspace, [pair])
    options = ["--weak", "--folds", "document", "--encoder", tiny, "--json"]
    assert cli("retrain", "--corpus", "sample", *options).json["n"] == 120
    # Nine folds and the run that is kept; and again for each seed's control.
    assert sum(pair in relations for relations in trainings) == 9 + 1 + 3 * 9


def test_weak_retraining_never_overrules_an_annotator(cli, labelled, queued):
    result = cli("retrain", "--corpus", "sample", "--weak", "--seeds", 1, "--json").json
    assert (result["curated"], result["unreviewed"]) == (5, queued["queued"] - 9)


def test_the_control_of_a_weak_round_has_the_same_pairs_with_their_labels_shuffled(
    cli, queued, tiny, trainings
):
    options = ["--weak", "--seeds", 2, "--encoder", tiny, "--json"]
    assert cli("retrain", "--corpus", "sample", *options).json["control"] == "shuffled"
    _, real, *controls = ([r for r in rows if r.stripped] for rows in trainings)
    assert len(controls) == 2 and controls[0] != controls[1]
    for control in controls:
        assert [r.arg1 for r in control] == [r.arg1 for r in real]
        assert [r.main_sense for r in control] != [r.main_sense for r in real]
        assert sorted(r.main_sense for r in control) == sorted(r.main_sense for r in real)


def test_cais_protocol_scores_added_pairs_and_leaves_the_verdict_alone(cli, labelled, trainings):
    plain = cli("retrain", "--corpus", "sample", "--json").json
    trainings.clear()
    both = cli("retrain", "--corpus", "sample", "--cai", "--json").json
    assert (plain["cai"], both["against"]) == (None, plain["against"])
    without, with_added = trainings[-20:-10], trainings[-10:]
    assert [sum(map(len, folds)) for folds in (without, with_added)] == [8 * 120, 8 * 125]
    assert both["cai"]["before"] != both["cai"]["after"]


def teach(cli, workspace, tmp_path, tiny, *, dev_agrees, test_agrees):
    """A corpus with no Contrast to train on, and labelled pairs that say "never" means Contrast."""
    rng = random.Random(0)

    def relation(number, split, word, sense):
        filler = " ".join(rng.choices("abcdefgh", k=2))
        arg1, arg2 = f"{split}{number} {filler}", f"{word} {word} {word} {split}{number}"
        name = f"{split}{number}"
        return Relation(
            id=name, document=name, split=split, arg1=arg1, arg2=arg2, senses={sense: 1}
        )

    rows = [relation(n, "train", "slowly", MANNER) for n in range(40)]
    for split, agrees in (("dev", dev_agrees), ("test", test_agrees)):
        rows += [relation(n, split, "slowly", MANNER) for n in range(10)]
        rows += [relation(n, split, "never", CONTRAST if agrees else MANNER) for n in range(10, 20)]
    jsonl.write(rows, file := tmp_path / "corpus.jsonl")
    configure(workspace, f"[training]\nencoder = '{tiny}'\nl2 = 10\n[annotation]\noverlap = 1")
    cli("import", "--source", "jsonl", file, "--name", "c")
    found = (relation(n, "train", "never", CONTRAST) for n in range(40, 70))
    enqueue(workspace, [replace(pair, provenance={"suggested_by": "m"}) for pair in found])
    team = Team(workspace.database_url)
    team.set(overlap=1)
    team.work("ana", CONTRAST)
    return cli("retrain", "--corpus", "c", "--name", "new", "--json").json


@pytest.mark.parametrize("dev_agrees", [True, False])
@pytest.mark.parametrize("test_agrees", [True, False])
def test_dev_alone_decides_what_is_current_and_test_alone_the_verdict(
    cli, workspace, tmp_path, tiny, dev_agrees, test_agrees
):
    result = teach(cli, workspace, tmp_path, tiny, dev_agrees=dev_agrees, test_agrees=test_agrees)
    assert result["verdict"] == ("better" if test_agrees else "worse")
    assert result["promoted"] == dev_agrees
    assert cli("status", "--json").json["current"] == ("new" if dev_agrees else "baseline-1")


def test_a_round_must_also_beat_the_current_model(cli, workspace, tmp_path, tiny):
    teach(cli, workspace, tmp_path, tiny, dev_agrees=True, test_agrees=True)
    again = cli("retrain", "--corpus", "c", "--json").json
    assert (again["verdict"], again["promoted"], workspace.current_run) == ("better", False, "new")
    shutil.rmtree(workspace.runs.find("new"))
    assert "is now the current model" in cli("retrain", "--corpus", "c").out


@pytest.mark.parametrize(
    ("macro_f1", "accuracy", "ahead"), [(0.01, -0.009, True), (0.05, -0.02, False), (0, 0.1, False)]
)
def test_what_is_ahead(macro_f1, accuracy, ahead):
    changes = (Change(0.5, 0.5 + gain, None) for gain in (accuracy, macro_f1))
    assert Comparison(*changes, f1={}).ahead == ahead


def test_a_fine_tuned_round_trains_every_arm_for_every_seed(cli, labelled, trainings):
    options = ["--preset", "full", "--seeds", 2, "--set", "learning_rate=1e-3", "--json"]
    result = cli("retrain", "--corpus", "sample", *options).json
    assert len(trainings) == 3 * 2
    assert all(arm["macro_f1"]["deviation"] is not None for arm in result["arms"].values())


def test_a_run_from_before_the_newer_settings_still_opens(cli, workspace, labelled):
    cli("retrain", "--corpus", "sample", "--name", "old", "--set", "around=0")
    expected = cli("evaluate", "old", "--corpus", "sample", "--json").json
    newer = {"around", "verbalise", "connective_weight", "finished", "control", "cai", "promoted"}
    for file in workspace.runs.find("old").glob("*.json"):
        older = json.loads(
            file.read_text(), object_pairs_hook=lambda p: {k: v for k, v in p if k not in newer}
        )
        file.write_text(json.dumps(older))
    assert cli("evaluate", "old", "--corpus", "sample", "--json").json == expected
    assert cli("report", "old", "--json").json["runs"] == ["old"]
