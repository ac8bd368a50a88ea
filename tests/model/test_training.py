import numpy as np
import pytest

from augment.discourse.errors import UserError
from augment.model import hierarchy
from augment.model.classifier import Classifier
from augment.model.settings import PRESETS, configure
from tests.model.samples import TEST, TRAIN, small, trained


def test_roberta_learns_the_sample():
    model = trained(configure(), TRAIN)
    (purpose,) = model.predict([("She saved for a year", "to buy a boat.")])
    assert max(purpose["level3"], key=purpose["level3"].get) == "Contingency.Purpose.Arg2-as-goal"
    gold = hierarchy.targets(TEST, model.settings.labels)[2].argmax(1)
    assert (model.probabilities(TEST)[2].argmax(1) == gold).mean() > 0.4  # The majority gets 0.11.


@pytest.mark.parametrize("preset", PRESETS)
def test_a_saved_model_predicts_the_same_and_holds_no_pickle(preset, tiny, tmp_path):
    model = trained(small(preset, tiny), TRAIN, TEST)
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


def test_pairs_are_predicted_in_chunks_and_in_order(tiny, monkeypatch):
    model = trained(small("fast", tiny, precision="fp32"), TRAIN)
    whole = model.probabilities(TEST)[3]
    monkeypatch.setattr("augment.model.classifier.CHUNK", 7)
    np.testing.assert_allclose(model.probabilities(TEST)[3], whole, atol=1e-3)
    assert model.predict([]) == []


@pytest.mark.parametrize("file", ["settings.json", "head.safetensors"])
def test_a_damaged_run_is_explained(file, tiny, tmp_path):
    trained(small("fast", tiny), TRAIN).save(tmp_path)
    (tmp_path / file).write_text("{")
    with pytest.raises(UserError, match="is damaged"):
        Classifier.load(tmp_path)


@pytest.mark.parametrize("part", ["head.safetensors", "encoder"])
def test_a_run_that_lacks_a_part_is_refused(part, tiny, tmp_path):
    trained(small("cai", tiny, epochs=1), TRAIN[:9]).save(tmp_path)
    (tmp_path / part).rename(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="is damaged"):
        Classifier.load(tmp_path)
