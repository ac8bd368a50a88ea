import os
import shutil

import datasets as hugging_face
import msgspec
import pyarrow.parquet as pq
import pytest
from huggingface_hub import DatasetCard, ModelCard

from augment import Classifier, UserError, datasets
from augment.annotator.guidelines import Example, Guidelines
from augment.annotator.queue import intake
from augment.annotator.store.tables import GuidelinesVersion
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.publishing import quotations
from augment.publishing.anonymity import without_names
from augment.runs import records
from tests.annotator.conftest import CAUSE, CONTRAST
from tests.conftest import DEMO

PAIR = [("The ferry stayed in port.", "The wind was too strong.")]


@pytest.fixture
def opened(tmp_path, monkeypatch):
    monkeypatch.setattr(hugging_face.config, "HF_HUB_OFFLINE", True)
    return lambda folder: hugging_face.load_dataset(str(folder), cache_dir=str(tmp_path / "hf"))


@pytest.fixture
def own(cli, tmp_path):
    """Pairs of every split: labelled by two people, but for a TED pair that a model labelled."""
    splits = ["train", "train", "train", "dev", "test"]
    pairs = [
        {"id": f"p{i}", "arg1": f"Boat {i} stayed in port.", "arg2": f"Gale {i} blew all night."}
        | {"split": split, "document": f"log-{i}", "source": "my|logs"}
        for i, split in enumerate(splits)
    ]
    pairs[2] |= {"document": "https://www.ted.com/talks/boats", "arg1": "A speaker said this."}
    jsonl.write(pairs, file := tmp_path / "pairs.jsonl")
    cli("extract", "--source", "pairs", file, "--sample", 0)
    votes = [f"p{i},{name},Cause" for i in (0, 3) for name in ("ana@example.org", "zoltan")]
    votes += [
        f"p{i},{vote}" for i in (1, 4) for vote in ("ana@example.org,Cause", "zoltan,Contrast")
    ]
    for rows, *flags in ((votes,), (["p2,big-model,Contrast"], "--model")):
        (table := tmp_path / "votes.csv").write_text("\n".join(["item,annotator,label", *rows]))
        cli("labels", "import", table, *flags)
    return file


def everything_in(folder):
    tables = (str(pq.read_table(file).to_pylist()) for file in folder.rglob("*.parquet"))
    return " ".join([*tables, (folder / "README.md").read_text()])


def test_teds_text_is_nowhere_in_a_published_dataset_and_comes_back(
    cli, workspace, labelled, opened, tmp_path
):
    original = datasets.load(workspace, cli("curate", "--json").json["id"])
    left_out = [r for r in labelled.ask(intake.ever_queued) if r.id not in {o.id for o in original}]
    longest = max((relation.arg1 for relation in left_out), key=len)
    edited = Guidelines(
        version=1,
        instructions=f"Think twice.\nA hard case: {longest}",
        pinned=(Example("A pinned sentence.", "Its neighbour.", CAUSE),),
    )
    with workspace.writing() as session:
        session.add(
            GuidelinesVersion(id=1, content=msgspec.json.encode(edited).decode(), user_id=1)
        )
    folder = tmp_path / "set"
    assert "CC BY-NC-ND" in cli.error("publish", folder, "--text", "ted=cc-by-4.0")
    assert not folder.exists()
    assert cli("publish", folder, "--json").json["withheld"] == 5
    published = everything_in(folder)
    assert not any(t in published for r in original for t in (r.arg1, r.arg2, r.before or r.after))
    assert "Think twice." in published and "A pinned sentence" not in published
    assert longest not in published
    # The disputes that curation left out still count against agreement.
    assert f"| {CONTRAST} | 1.000 " in published and f"| {CAUSE} | -0.0" in published
    assert set(opened(folder)["train"]["arg1"]) == {None}

    cli("rehydrate", folder, DEMO / "talks", "--output", full := tmp_path / "full")
    train = opened(full)["train"]
    assert [(r["arg1"], r["arg2"]) for r in train] == [(r.arg1, r.arg2) for r in original]
    assert {train.features["label"].int2str(label) for label in train["label"]} == {CONTRAST}
    assert "not for uploading" in DatasetCard.load(full / "README.md").text
    cli("rehydrate", folder, DEMO / "talks", "--output", back := tmp_path / "back.jsonl")
    assert [(r.arg2, r.senses, r.stripped) for r in jsonl.load(back)] == [
        (r.arg2, r.senses, True) for r in original
    ]
    assert "exists already" in cli.error("publish", folder)


def test_a_dataset_has_every_split_and_vote_and_only_the_text_that_is_licensed(
    cli, own, opened, tmp_path
):
    folder, options = tmp_path / "set", ["--policy", "soft", "--licence", "CC0-1.0"]
    assert "not known as a licence" in cli.error(
        "publish", folder, "--text", "my|logs=cc-by-nd-4.0"
    )
    assert "'my|logs'" in cli.error("publish", folder, "--text", "mylogs=mit")
    cli("publish", folder, *options, "--text", "my|logs=mit")
    dataset = opened(folder)
    assert dataset.num_rows == {"train": 3, "validation": 1, "test": 1}
    agreed, disputed, teds = dataset["train"]
    assert (agreed["arg1"], teds["arg1"]) == ("Boat 0 stayed in port.", None)
    names = dataset["test"].features["label"].names
    soft = {name: p for name, p in zip(names, disputed["soft_label"], strict=True) if p}
    assert soft == {CAUSE: 0.5, CONTRAST: 0.5} and names[teds["label"]] == CONTRAST
    assert (agreed["labelled_by"], teds["labelled_by"]) == ("people", "model")
    assert teds["votes"][0]["annotator"] == "big-model"
    assert disputed["votes"] == dataset["test"][0]["votes"]
    assert not any(name in everything_in(folder) for name in ("example.org", "zoltan"))
    card = DatasetCard.load(folder / "README.md")
    assert card.data.license == ["cc0-1.0", "mit"]
    assert "1 of the 5 pairs are model-labelled (big-model)" in card.text
    assert r"| my\|logs | 4 |" in card.text and "| torch | " in card.text

    bare, full = tmp_path / "bare", tmp_path / "full"
    assert "--text my|logs=LICENCE" in cli("publish", bare).err
    assert "Boat" not in everything_in(bare)
    assert "none of the sources" in cli.error("rehydrate", bare, DEMO / "talks", "--output", full)
    cli("rehydrate", bare, own, "--output", full)
    assert opened(full)["test"][0]["arg2"] == "Gale 4 blew all night."


def test_datasets_that_do_not_belong_together_are_refused(cli, workspace, own, tmp_path):
    ids = [cli("curate", "--policy", p, "--json").json["id"] for p in ("soft", "unanimous")]
    folder = tmp_path / "set"
    assert "both train" in cli.error("publish", folder, "--dataset", ids[0], "--dataset", ids[1])
    late = {"id": "late", "arg1": "It was calm.", "arg2": "We sailed.", "document": "log-0"}
    jsonl.write([late | {"split": "test"}], own)
    cli("extract", "--source", "pairs", own)
    (table := tmp_path / "late.csv").write_text("item,annotator,label\nlate,big-model,Cause")
    cli("labels", "import", table, "--model")
    test = cli("curate", "--split", "test", "--json").json["id"]
    assert "log-0 is in both" in cli.error(
        "publish", folder, "--dataset", ids[0], "--dataset", test
    )


def test_an_alias_says_nothing_of_the_name_and_a_simulated_annotator_is_no_person():
    def aliases(*names):
        votes = zip(names, (CAUSE, CONTRAST, CAUSE), ("web", "web", "simulated"), strict=True)
        cast = [{"annotator": n, "choice": choice, "origin": o} for n, choice, o in sorted(votes)]
        (masked,) = without_names([Relation(arg1="", arg2="", provenance={"votes": cast})])
        return [(vote["annotator"], vote["choice"]) for vote in masked.provenance["votes"]]

    expected = [("person-1", CONTRAST), ("person-2", CAUSE), ("simulated-1", CAUSE)]
    assert aliases("a", "b", "c") == aliases("c", "b", "a") == expected


def test_a_published_model_predicts_alike_from_a_path_and_a_hub_name_with_nothing_else(
    cli, workspace, sample, tiny, tmp_path, monkeypatch
):
    encoder = shutil.copytree(tiny, tmp_path / "private-encoder")
    cli("train", "--corpus", "sample", "--encoder", encoder, "--name", "m")
    expected = Classifier.load(workspace.runs.find("m")).predict(PAIR)
    repository, commit = tmp_path / "hub/models--team--senses", "c" * 40
    folder = repository / "snapshots" / commit
    files = cli("publish", folder, "--run", "m", "--licence", "mit", "--json").json["files"]
    assert not any("predictions" in file or "trained-on" in file for file in files)
    assert not any(str(tmp_path).encode() in (folder / file).read_bytes() for file in files)
    assert ModelCard.load(folder / "README.md").data.license == "mit"
    shutil.rmtree(encoder), shutil.rmtree(workspace.path)
    assert Classifier.load(folder).predict(PAIR) == expected

    (repository / "refs").mkdir()
    (repository / "refs/main").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert Classifier.load("team/senses").predict(PAIR) == expected
    with pytest.raises(UserError, match="'team/other' is not a folder"):
        Classifier.load("team/other")


@pytest.mark.parametrize(
    ("typed", "left_out"),
    [
        ("See: the old ferry\nstayed in\nport all week.\nThink twice.", [0, 1, 2]),
        ("Think twice.\nHard: Nobody missed it.", [1]),
        ("Is “port all\nweek” a time?", [0, 1]),
        ("Arg1: It rained.\nis not Cause with\nArg2: We left.", [0, 2]),
        ("As in: all week. However, nobody missed", [0]),
        ('If it rained, try "however". The old pairs stayed in the queue.', []),
        ("Our own line: nobody missed it.", []),
    ],
)
def test_a_quotation_is_left_out_however_short_or_wrapped(typed, left_out):
    ferry = {"arg1": "The old ferry stayed in port all week.", "arg2": "Nobody missed it."}
    pairs = [Relation(**ferry, connective="however"), Relation(arg1="It rained.", arg2="We left.")]
    lines = quotations.removed(typed, pairs, "Our own line: nobody missed it.").splitlines()
    assert [n for n, line in enumerate(lines) if line == quotations.LEFT_OUT] == left_out


def test_every_file_follows_the_umask_and_no_card_guesses_the_language(
    cli, workspace, sample, tiny, tmp_path
):
    usual = os.umask(0o002)
    try:
        tuning = ["--preset", "tuned", "--set", "epochs=1", "--encoder", tiny]
        cli("train", "--corpus", "sample", *tuning, "--name", "m")
        for run in ("m", "starter"):
            cli("publish", tmp_path / run, "--run", run)
    finally:
        os.umask(usual)
    assert list(tmp_path.glob("m/encoder/*.safetensors"))
    for folder in (workspace.runs.find("m"), tmp_path / "m", tmp_path / "starter"):
        for path in (folder, *folder.rglob("*")):
            assert path.stat().st_mode & 0o777 == (0o775 if path.is_dir() else 0o664), path
    card = ModelCard.load(tmp_path / "m/README.md")
    assert card.data.language is None and "English" not in card.text
    accuracy = records.load(workspace, "m").scores["dev"]["level2"].accuracy
    assert f" | {100 * accuracy:.1f} | " in card.text
