import json
import os
import socket
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import torch

from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.model import hierarchy
from augment.model.classifier import Classifier
from augment.model.encoding.encoder import Encoder
from augment.model.heads.costa import CostaHead
from augment.model.heads.tree import TreeHead
from augment.model.settings import PRESETS, configure
from augment.model.training import probe, verbaliser
from augment.model.training.finetune import learning_rate
from augment.model.training.trainer import Trainer, targets_for
from tests.conftest import AUGMENT, DEMO

ROWS = jsonl.load(DEMO / "corpus.jsonl")
TRAIN, TEST = ([r for r in ROWS if r.split == split] for split in ("train", "test"))
CAUSE, MANNER = "Contingency.Cause", "Expansion.Manner"


def small(preset, tiny, **changes):
    return configure(preset, {"encoder": tiny, "epochs": 2 * (preset != "fast"), **changes})


def spying(log):
    return lambda items, description, total=None: (log.append(description), items)[1]


def test_roberta_learns_the_sample():
    model = Trainer().train(configure(), TRAIN)
    (purpose,) = model.predict([("She saved for a year", "to buy a boat.")])
    assert max(purpose["level3"], key=purpose["level3"].get) == "Contingency.Purpose.Arg2-as-goal"
    gold = hierarchy.targets(TEST, model.settings.labels)[2].argmax(1)
    assert (model.probabilities(TEST)[2].argmax(1) == gold).mean() > 0.4  # The majority gets 0.11.


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_model_predicts_the_same_and_holds_no_pickle(preset, tiny, tmp_path):
    model = Trainer().train(small(preset, tiny), TRAIN, TEST)
    model.save(tmp_path)
    before, after = model.probabilities(TEST), Classifier.load(tmp_path).probabilities(TEST)
    labels = model.settings.labels
    for level in (1, 2, 3):
        np.testing.assert_allclose(after[level], before[level], atol=1e-6)
        np.testing.assert_allclose(after[level].sum(1), 1, atol=1e-5)
        if not preset.startswith("costa"):
            np.testing.assert_allclose(
                after[3] @ hierarchy.membership(labels, 3, level), after[level], atol=1e-5
            )
    assert {file.suffix for file in tmp_path.rglob("*.*")} == {".json", ".safetensors"}


def fitted(*shares, stripped=()):
    """The probabilities of a head that sees the same vector for every pair."""
    rows = [Relation(arg1="", arg2="", senses=s) for s in shares * 200]
    rows += [Relation(arg1="", arg2="", senses=s, stripped=True) for s in stripped * 200]
    settings = configure()
    probe.fit(head := TreeHead(settings, 2), torch.ones(len(rows), 2), targets_for(rows, settings))
    return Classifier(None, head).named(Classifier(None, head).classify(torch.ones(1, 2)))[0]


def test_soft_labels_and_labels_that_stop_at_level_2_train_correctly():
    found = fitted({CAUSE: 1}, {f"{CAUSE}.Reason": 0.5, MANNER: 0.5})
    assert found["level2"][CAUSE] == pytest.approx(0.75, abs=0.02)
    assert found["level3"][f"{CAUSE}.Reason"] == pytest.approx(0.75, abs=0.03)
    assert found["level3"][f"{MANNER}.Arg1-as-manner"] == pytest.approx(0.125, abs=0.02)


def test_added_pairs_do_not_shift_the_priors():
    found = fitted({CAUSE: 0.9, MANNER: 0.1}, stripped=({MANNER: 1},) * 5)
    assert found["level2"][MANNER] == pytest.approx(0.1, abs=0.02)


def test_calibration_softens_an_overconfident_head():
    settings = configure()
    head = TreeHead(settings, 1)
    head.sense.bias.data[settings.labels.level2.index(CAUSE)] = 8
    dev = [Relation(arg1="", arg2="", senses={s: 1}) for s in (CAUSE, CAUSE, CAUSE, MANNER)]
    probe.calibrate(head, torch.zeros(4, 1), targets_for(dev, settings))
    assert float(head.probabilities(torch.zeros(1, 1))[1].max().detach()) == pytest.approx(
        0.75, abs=0.01
    )


def test_costas_heads_losses_and_schedules():
    settings = configure("costa-multi")
    head = CostaHead(settings, 4).eval()
    assert [output.out_features for output in head.outputs] == [4, 14, 22]
    for parameter in head.parameters():
        parameter.data.zero_()
    targets = targets_for([Relation(arg1="", arg2="", senses={f"{CAUSE}.Reason": 1})], settings)
    assert head.loss(torch.ones(1, 4), targets).item() == pytest.approx(1 / 4 + 1 / 14 + 1 / 22)
    assert [
        learning_rate(settings, done) / 1e-5 for done in (0, 0.25, 0.4999, 0.5)
    ] == pytest.approx([1, 0.75, 0.5, 1], abs=1e-3)
    assert [
        learning_rate(configure("costa-single"), d) / 5e-6 for d in (0, 0.5, 1)
    ] == pytest.approx([1, 0.5, 0.5])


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


def test_a_new_round_encodes_only_the_new_pairs(tiny, tmp_path):
    log = []
    for rows in (TRAIN[:50], TRAIN[:60], TRAIN[:60]):
        Trainer(tmp_path, spying(log)).train(small("fast", tiny), rows)
    assert log == ["Encoding 50 pairs", "Encoding 10 pairs"]


def test_a_seed_decides_the_result_and_an_interrupted_run_resumes_to_it(tiny, tmp_path):
    settings, log = small("full", tiny, epochs=3, learning_rate=1e-3), []

    def interrupt(items, description, total=None):
        if description.startswith("Epoch 3"):
            raise KeyboardInterrupt
        return items

    with pytest.raises(KeyboardInterrupt):
        Trainer(tmp_path, interrupt).train(settings, TRAIN)
    resumed = Trainer(tmp_path, spying(log)).train(settings, TRAIN).probabilities(TEST)[3]
    assert log == ["Epoch 3 of 3"] and not list(tmp_path.glob("checkpoint*"))
    whole, again = (Trainer().train(settings, TRAIN).probabilities(TEST)[3] for _ in range(2))
    np.testing.assert_array_equal(whole, again)
    np.testing.assert_allclose(resumed, whole, atol=1e-5)
    other = Trainer().train(replace(settings, seed=1), TRAIN).probabilities(TEST)[3]
    assert not np.allclose(whole, other, atol=1e-3)


def test_early_stopping_keeps_the_best_epoch(tiny, monkeypatch):
    scores, log = iter([0.5, 0.4, 0.5]), []
    monkeypatch.setattr(
        "augment.model.evaluation.metrics.accuracy", lambda gold, predicted: next(scores)
    )
    settings = small("cai", tiny, epochs=5, patience=1, learning_rate=1e-3)
    stopped = Trainer(track=spying(log)).train(settings, TRAIN, TEST)
    assert [line for line in log if "Epoch" in line] == ["Epoch 1 of 5", "Epoch 2 of 5"]
    one_epoch = Trainer().train(replace(settings, epochs=1), TRAIN, TEST)
    np.testing.assert_array_equal(stopped.probabilities(TEST)[2], one_epoch.probabilities(TEST)[2])


def test_two_processes_train_the_model_that_one_does(tiny, tmp_path, workspace, sample, cli):
    """Without dropout, sharing each batch out changes nothing but rounding."""
    from transformers import AutoModel, AutoTokenizer

    still = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    for part in (AutoModel.from_pretrained(tiny, **still), AutoTokenizer.from_pretrained(tiny)):
        part.save_pretrained(tmp_path / "still")
    options = [
        "train",
        "--corpus",
        "sample",
        "--preset",
        "full",
        "--encoder",
        tmp_path / "still",
        "--json",
    ]
    options += [
        f"--set={s}" for s in ("dropout=0", "batch_size=19", "learning_rate=1e-3", "precision=fp32")
    ]
    with socket.create_server(("127.0.0.1", 0)) as free:
        group = {
            "MASTER_ADDR": "127.0.0.1",
            "MASTER_PORT": str(free.getsockname()[1]),
            "WORLD_SIZE": "2",
        }
    processes = [
        subprocess.Popen(
            [AUGMENT, "-w", workspace.path, *options, "--name", "two"],
            env=os.environ
            | group
            | {
                "RANK": rank,
                "LOCAL_RANK": rank,
                "GLOO_SOCKET_IFNAME": "lo",
                "OMP_NUM_THREADS": "1",
            },
            stdout=subprocess.PIPE,
        )
        for rank in "01"
    ]
    first, second = (process.communicate(timeout=300)[0] for process in processes)
    assert [p.returncode for p in processes] == [0, 0]
    assert (json.loads(first)["name"], second) == ("two", b"")
    cli(*options, "--name", "one")
    one, two = (
        Classifier.load(workspace.runs.find(name)).probabilities(TEST)[2] for name in ("one", "two")
    )
    np.testing.assert_allclose(one, two, atol=1e-3)


def test_an_epoch_draws_few_of_many_light_pairs_and_every_natural_one(tiny):
    added = [
        Relation(arg1=f"a {n}", arg2="b", senses={MANNER: 1}, stripped=True) for n in range(900)
    ]
    drawn = []

    def count(items, description, total=None):
        drawn.extend([{row for batch in items for row in batch}] * description.startswith("Epoch"))
        return items

    Trainer(track=count).train(small("full", tiny), TRAIN + added)
    expected = len(TRAIN) * 0.1 / 0.3
    for rows in drawn:
        assert rows > set(range(len(TRAIN)))
        assert len(rows) - len(TRAIN) == pytest.approx(expected, rel=0.5)
    assert drawn[0] != drawn[1]


def test_argument_means_leave_out_the_mask_and_the_padding(tiny):
    tokenise = Encoder(small("fast", tiny)).tokenise
    rows = [tokenise(Relation(arg1=arg1, arg2="c.")) for arg1 in ("a", "a b b b")]
    assert tokenise.batch(rows).arguments()[0].tolist() == [
        [0, 1, 0, 0, 0, 0, 0, 0, 0],
        [0, 0, 0, 0.5, 0.5, 0, 0, 0, 0],
    ]


def test_the_language_model_knows_a_sense_before_it_is_trained():
    settings = configure("full")
    model = Classifier.untrained(Encoder(settings), settings)
    verbaliser.prime(model.head, model.encoder, TRAIN[:30])
    examples = {
        "Comparison.Concession": ("The match was called off,", "the fans came anyway."),
        "Contingency.Purpose": ("She saved for a year", "buy a boat."),
        MANNER: ("He opened the door", "turning the key."),
    }
    pairs = [Relation(arg1=arg1, arg2=arg2) for arg1, arg2 in examples.values()]
    logits = model.head.verbal(model.encoder.vectors(pairs)[:, model.encoder.width :])
    assert [settings.labels.level2[column] for column in logits.argmax(1)] == list(examples)
    assert set(verbaliser.WORDS) >= {senses.short(s) for s in senses.LABEL_SETS["cai"].level2}


def test_the_fit_has_converged(monkeypatch):
    generator = torch.Generator().manual_seed(0)
    rows, settings = TRAIN * 10, configure()
    targets = targets_for(rows, settings)
    vectors = torch.randn(len(rows), 60, generator=generator) + targets.level2 @ torch.eye(14, 60)
    found = []
    for iterations in (probe.ITERATIONS, 500):
        monkeypatch.setattr(probe, "ITERATIONS", iterations)
        probe.fit(head := TreeHead(settings, 60), vectors, targets)
        found.append(head.probabilities(vectors)[2].detach())
    np.testing.assert_allclose(*found, atol=2e-3)


@pytest.mark.parametrize(
    ("family", "shape"),
    [
        ("bert", {"intermediate_size": 32}),
        ("distilbert", {"hidden_dim": 32}),
        ("albert", {"intermediate_size": 32, "embedding_size": 8}),
    ],
)
def test_full_trains_and_reloads_other_families_of_encoder(family, shape, tiny, tmp_path):
    from transformers import AutoConfig, AutoModelForMaskedLM, AutoTokenizer

    tokeniser = AutoTokenizer.from_pretrained(tiny)
    sizes = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2, **shape}
    config = AutoConfig.for_model(family, vocab_size=len(tokeniser), **sizes)
    for part in (tokeniser, AutoModelForMaskedLM.from_config(config)):
        part.save_pretrained(tmp_path / family)
    model = Trainer().train(small("full", str(tmp_path / family), learning_rate=1e-3), TRAIN)
    model.save(tmp_path / "run")
    again = Classifier.load(tmp_path / "run").probabilities(TEST)[3]
    np.testing.assert_allclose(again, model.probabilities(TEST)[3], atol=1e-6)


def test_pairs_are_predicted_in_chunks_and_in_order(tiny, monkeypatch):
    model = Trainer().train(small("fast", tiny, precision="fp32"), TRAIN)
    whole = model.probabilities(TEST)[3]
    monkeypatch.setattr("augment.model.classifier.CHUNK", 7)
    np.testing.assert_allclose(model.probabilities(TEST)[3], whole, atol=1e-3)
    assert model.predict([]) == []


@pytest.mark.parametrize("file", ["settings.json", "head.safetensors"])
def test_a_damaged_run_is_explained(file, tiny, tmp_path):
    Trainer().train(small("fast", tiny), TRAIN).save(tmp_path)
    (tmp_path / file).write_text("{")
    with pytest.raises(UserError, match="is damaged"):
        Classifier.load(tmp_path)
