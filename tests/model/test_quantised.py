"""The encoder in 8-bit integers, and the sketches that are skimmed with it."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from onnx import load_from_string, numpy_helper
from scipy.special import softmax

from augment.model import skimming
from augment.model.encoding import pretrained, quantised
from augment.model.encoding.encoder import Encoder
from augment.model.encoding.inputs import Tokens
from augment.model.settings import configure, from_stored
from tests.model.samples import TRAIN, small


@pytest.fixture(autouse=True, scope="module")
def _on_the_processor():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretrained, "device", lambda: torch.device("cpu"))
        yield


def test_roberta_stays_close_and_a_vector_does_not_depend_on_its_batch():
    exact = Encoder(configure("fast", {"precision": "fp32"})).vectors(TRAIN[:40])
    encoder = Encoder(configure("fast"))
    found = encoder.vectors(TRAIN[:40])
    assert 0.01 < ((found - exact) / exact.std(0)).square().mean().sqrt() < 0.2
    np.testing.assert_allclose(encoder.vectors(TRAIN[:1]), found[:1], atol=0.02)


@pytest.mark.parametrize("changes", [{}, {"layers": [0.6]}, {"layers": [1], "around": 0}])
def test_every_way_of_reading_gives_what_torch_does(changes, tiny):
    found, exact = (
        Encoder(small("fast", tiny, quantise=on, precision=precision, **changes)).vectors(TRAIN)
        for on, precision in ((True, "auto"), (False, "fp32"))
    )
    assert 0 < (found - exact).norm() < 0.15 * (exact - exact.mean(0)).norm()


def test_no_sum_of_two_products_overflows_sixteen_bits(tiny, monkeypatch):
    """AVX2's instruction would saturate, silently."""
    models, session = [], quantised.onnxruntime.InferenceSession
    monkeypatch.setattr(
        quantised.onnxruntime,
        "InferenceSession",
        lambda model, *rest, **more: (models.append(model), session(model, *rest, **more))[1],
    )
    Encoder(small("fast", tiny)).vectors(TRAIN[:1])
    constants = map(numpy_helper.to_array, load_from_string(models[0]).graph.initializer)
    largest = max(int(np.abs(c).max()) for c in constants if c.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_only_new_frozen_models_are_quantised(tiny):
    others = [
        from_stored({"encoder": tiny}),
        small("tuned", tiny),
        small("fast", tiny, precision="bf16"),
    ]
    assert Encoder(small("fast", tiny)).is_quantised
    assert not any(Encoder(settings).is_quantised for settings in others)


@given(st.integers(0, 40), st.integers(1, 40))
def test_a_shortened_pair_keeps_its_mask_and_the_words_beside_it(left, right):
    whole = Tokens(list(range(left + right + 3)), left + 1, cut=False)
    short = whole.shortened(28)
    assert len(short.ids) == min(28, len(whole.ids)) and short.ids == sorted(set(short.ids))
    assert short.ids[short.gap - 1 : short.gap + 2] == [left, left + 1, left + 2]
    assert short.ids[-2:] == whole.ids[-2:]


def test_guesses_at_a_full_read_cover_what_it_would_pick():
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((5000, 20), np.float32)
    answers = softmax(vectors @ rng.standard_normal((20, 4)) / 4 + rng.normal(0, 0.4, (5000, 4)), 1)
    sketches = torch.from_numpy(vectors).to(torch.float8_e4m3fn).view(torch.uint8).numpy()
    guesses = skimming.guesses(sketches, answers * (np.arange(5000) < 500)[:, None], 30)
    read = {row for guess in guesses for row in guess[:, 0].argsort()[-100:]}
    assert len(read & set(answers[:, 0].argsort()[-100:])) >= 90 and len(read) < 800
