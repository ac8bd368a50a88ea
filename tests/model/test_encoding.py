import shutil
from dataclasses import replace

import numpy as np
import pytest
import transformers
from msgspec import structs
from transformers import AutoConfig, AutoModel, AutoTokenizer

from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.model.classifier import Classifier
from augment.model.encoding.encoder import Encoder
from augment.model.training.trainer import Trainer
from tests.model.samples import TEST, TRAIN, small, spying


def test_the_prompt_and_how_long_arguments_are_cut(tiny):
    tokenise = Encoder(small("fast", tiny, max_tokens=4)).tokenise

    def text(*arguments, **more):
        row = tokenise(Relation(arg1=arguments[0], arg2=arguments[1], **more))
        return tokenise.pretrained.decode(row.ids), row.cut

    assert (
        text("It rained", "We left")
        == text("It rained .", "We left .")
        == ("<s>It rained.<mask> we left.</s>", False)
    )
    assert text("we ran.", "To win,", arg2_first=True)[0] == "<s>We ran<mask> to win.</s>"
    assert text("a b c d e f", "g h i j k l") == ("<s> c d e f<mask> g h i j</s>", True)
    assert (
        tokenise(Relation(arg1="<mask>", arg2="b")).ids.count(tokenise.pretrained.mask_token_id)
        == 1
    )


def test_argument_means_leave_out_the_mask_and_the_padding(tiny):
    tokenise = Encoder(small("fast", tiny)).tokenise
    rows = [tokenise(Relation(arg1=arg1, arg2="c.")) for arg1 in ("a", "a b b b")]
    assert tokenise.batch(rows).arguments()[0].tolist() == [
        [0, 1, 0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0.5, 0.5, 0, 0, 0, 0],
    ]


def test_a_new_round_encodes_only_the_new_pairs(tiny, tmp_path):
    log = []
    for rows in (TRAIN[:50], TRAIN[:60], TRAIN[:60]):
        Trainer(tmp_path, spying(log)).train(small("fast", tiny), rows)
    assert log == ["Encoding 50 pairs", "Encoding 10 pairs"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 99,
        lambda data: data[:9000],
        lambda data: data[:4096].ljust(len(data), b"x"),
    ],
)
def test_a_damaged_cache_is_rebuilt(damage, tiny, tmp_path):
    encoder, log = Encoder(small("fast", tiny)), []
    before = encoder.vectors(TRAIN, tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    for _ in range(2):
        assert encoder.vectors(TRAIN, tmp_path, spying(log)).equal(before)
    assert len(log) == 1


def test_loading_is_quiet_and_leaves_transformers_as_it_was(tiny, tmp_path, capfd):
    Trainer().train(small("tuned", tiny, epochs=1), TRAIN[:9]).save(tmp_path)
    assert capfd.readouterr() == ("", "")
    assert transformers.logging.get_verbosity() == transformers.logging.WARNING
    assert transformers.logging.is_progress_bar_enabled()


@pytest.fixture
def publish(tiny, tmp_path, monkeypatch):
    """Puts a new commit of `some/encoder` in the local cache of a hub that cannot be reached."""
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    repository = tmp_path / "hub" / "models--some--encoder"

    def publish(commit):
        snapshot = repository / "snapshots" / commit
        for part in (
            AutoModel.from_config(AutoConfig.from_pretrained(tiny)),
            AutoTokenizer.from_pretrained(tiny),
        ):
            part.save_pretrained(snapshot)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)

    return publish


def test_a_run_keeps_its_commit_and_the_cache_notices_a_new_one(publish, tmp_path):
    settings, log = small("fast", "some/encoder", precision="fp32"), []
    publish("a" * 40)
    first = Trainer(tmp_path).train(settings, TRAIN)
    first.save(tmp_path / "run")
    expected = first.probabilities(TEST)[3]
    publish("b" * 40)
    second = Trainer(tmp_path, spying(log)).train(settings, TRAIN)
    assert (first.settings.revision, second.settings.revision) == ("a" * 40, "b" * 40)
    assert log == [f"Encoding {len(TRAIN)} pairs"]
    np.testing.assert_array_equal(
        Classifier.load(tmp_path / "run").probabilities(TEST)[3], expected
    )
    with pytest.raises(UserError, match="at revision v9 could not be loaded"):
        Trainer().train(replace(settings, revision="v9"), TRAIN)


def test_a_run_refuses_a_folder_whose_weights_have_changed(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "encoder")
    model = Trainer().train(small("fast", str(folder)), TRAIN)
    model.save(run := tmp_path / "run")
    expected = model.probabilities(TEST)[3]
    AutoModel.from_config(AutoConfig.from_pretrained(tiny)).save_pretrained(folder)
    with pytest.raises(UserError, match="not those that the model was trained on"):
        Classifier.load(run)

    shutil.copytree(tiny, folder, dirs_exist_ok=True)
    (folder / "README.md").write_text("A note changes no weight.")
    np.testing.assert_array_equal(Classifier.load(run).probabilities(TEST)[3], expected)


def test_the_sentence_before_is_read_with_a_natural_pair(tiny):
    pair = Relation(arg1="It rained.", arg2="We left.", before="… to go. The sky was very dark.")

    def text(pair, preset="fast", **changes):
        tokenise = Encoder(small(preset, tiny, **changes)).tokenise
        return tokenise.pretrained.decode(tokenise(pair).ids[1 : tokenise(pair).gap])

    assert text(pair) == "The sky was very dark. It rained."
    assert text(pair, context=3) == " very dark. It rained."
    stripped = structs.replace(pair, stripped=True)
    assert text(pair, context=0) == text(pair, "cai") == text(stripped) == "It rained."
