import json
import shutil

import pytest

from augment.discourse.formats import jsonl
from augment.workspace import versions
from tests.augment.conftest import configure
from tests.conftest import DEMO

SENSES = ("Cause", "Contrast", "Conjunction")


def label(cli, folder, shift):
    rows = (f"p{i},a-model,{SENSES[(i + shift) % 3]}" for i in range(24))
    (table := folder / "labels.csv").write_text("\n".join(["item,annotator,label", *rows]))
    cli("labels", "import", table, "--model", "--overwrite")


@pytest.fixture
def kept(cli, workspace, queued, tiny, tmp_path):
    """A round with unreviewed pairs, judged on a sample and on reserved pairs."""
    pairs = (
        {
            "id": f"p{i}",
            "arg1": f"Boat {i} left.",
            "arg2": f"Gale {i} rose.",
            "document": f"d{i // 3}",
        }
        | {"split": "dev" if i > 17 else "train", "provenance": {"drawn": "random"}}
        for i in range(24)
    )
    jsonl.write(pairs, file := tmp_path / "pairs.jsonl")
    cli("extract", "--source", "pairs", file)
    label(cli, tmp_path, 0)
    encoder = shutil.copytree(tiny, tmp_path / "encoder")
    made = cli("retrain", "--corpus", "sample", "--encoder", encoder, "--name", "r", "--json").json
    assert made["unreviewed"] and len(made["others"]) == 2
    return made


def test_a_round_comes_out_the_same_after_the_labels_move_on_and_names_what_else_has_changed(
    cli, workspace, queued, kept, tmp_path, monkeypatch
):
    def changed(*options):
        again = cli("rerun", "r", *options, "--json").json
        kinds = {k: [one["name"] for one in d] for k, d in again["differences"].items() if d}
        return again["matches"], kinds

    record = (workspace.runs.find("r") / "inputs.json").read_text()
    assert "Boat" not in record and "a-model" not in record
    label(cli, tmp_path, 1)
    cli("withdraw", queued["batch"])
    configure(workspace, "[training]\nl2 = 1")
    runs = workspace.runs.names()
    assert changed() == (True, {}) and workspace.runs.names() == runs

    # A copy of the encoder is the same encoder, and an edited one is not.
    moved = shutil.move(tmp_path / "encoder", tmp_path / "moved")
    installed = versions.installed()
    monkeypatch.setattr(versions, "installed", lambda: installed | {"torch": "0.1"})
    assert changed("--encoder", moved) == (True, {"settings": ["encoder"], "libraries": ["torch"]})
    monkeypatch.undo()
    config = json.loads((moved / "config.json").read_text()) | {"layer_norm_eps": 1.0}
    (moved / "config.json").write_text(json.dumps(config))
    shutil.move(moved, tmp_path / "encoder")
    shutil.rmtree(workspace.corpora.find("sample"))
    fewer = [
        r for i, r in enumerate(jsonl.load(DEMO / "corpus.jsonl")) if r.split != "train" or i % 2
    ]
    jsonl.write(fewer, file := tmp_path / "fewer.jsonl")
    cli("import", "--source", "jsonl", file, "--name", "sample")
    assert changed() == (False, {"data": ["training relations"], "encoder": ["weights"]})

    (workspace.runs.find("r") / "inputs.json").unlink()
    assert "earlier release" in cli.error("rerun", "r")
    (workspace.runs.find("r") / "round.json").unlink()
    assert "r is not a round" in cli.error("rerun", "r")
