import numpy as np
import pytest
import torch

from augment.discourse import senses
from augment.discourse.relation import Relation
from augment.model.classifier import Classifier
from augment.model.encoding import pretrained
from augment.model.encoding.encoder import Encoder
from augment.model.heads.costa import CostaHead
from augment.model.heads.tree import TreeHead
from augment.model.settings import configure
from augment.model.training import probe, verbaliser
from augment.model.training.trainer import targets_for
from tests.model.samples import CAUSE, MANNER, TRAIN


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


def test_costas_heads_and_losses():
    settings = configure("costa-multi")
    head = CostaHead(settings, 4).eval()
    assert [output.out_features for output in head.outputs] == [4, 14, 22]
    for parameter in head.parameters():
        parameter.data.zero_()
    targets = targets_for([Relation(arg1="", arg2="", senses={f"{CAUSE}.Reason": 1})], settings)
    assert head.loss(torch.ones(1, 4), targets).item() == pytest.approx(1 / 4 + 1 / 14 + 1 / 22)


def test_the_fit_has_converged():
    generator = torch.Generator().manual_seed(0)
    rows, settings = TRAIN * 10, configure()
    targets = targets_for(rows, settings)
    vectors = torch.randn(len(rows), 60, generator=generator) + targets.level2 @ torch.eye(14, 60)
    found = []
    for fitting in (settings, configure("fast", {"iterations": 500})):
        probe.fit(head := TreeHead(fitting, 60), vectors, targets)
        found.append(head.probabilities(vectors)[2].detach())
    np.testing.assert_allclose(*found, atol=2e-3)


def test_a_fit_does_not_depend_on_the_number_of_cores():
    rows, settings = TRAIN * 20, configure()
    vectors = torch.randn(len(rows), 1536, generator=torch.Generator().manual_seed(0))
    found = []
    with pretrained.on_one_core():  # Which puts the number back.
        for cores in (1, 3):
            torch.set_num_threads(cores)
            probe.fit(head := TreeHead(settings, 1536), vectors, targets_for(rows, settings))
            found.append(head.sense.weight)
    assert torch.equal(*found)


def test_the_language_model_knows_a_sense_before_it_is_trained():
    settings = configure("tuned")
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
