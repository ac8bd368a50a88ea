"""The encoder in 8-bit integers."""

from dataclasses import replace

import numpy as np
import onnx
import pytest

from augment.model import starter
from augment.model.encoding import graph
from augment.model.encoding.encoder import Encoder
from augment.model.encoding.pretrained import Pretrained
from augment.model.settings import from_stored
from tests.model.samples import TRAIN, small


def test_roberta_stays_close_and_a_vector_does_not_depend_on_its_batch():
    settings = replace(starter.settings_of("starter"), device="cpu")
    exact = Encoder(replace(settings, precision="fp32")).vectors(TRAIN[:40])
    rounded = Encoder(settings).vectors(TRAIN[:40])
    assert 0.01 < np.sqrt(np.square((rounded - exact) / exact.std(0)).mean()) < 0.2
    np.testing.assert_allclose(Encoder(settings).vectors(TRAIN[:1]), rounded[:1], atol=0.02)


@pytest.mark.parametrize("changes", [{}, {"layers": [0.6]}, {"layers": [1], "around": 0}])
def test_every_way_of_reading_gives_what_torch_does(changes, tiny):
    rounded, exact = (
        Encoder(small("fast", tiny, device="cpu", precision=precision, **changes)).vectors(TRAIN)
        for precision in ("auto", "fp32")
    )
    assert 0 < np.linalg.norm(rounded - exact) < 0.15 * np.linalg.norm(exact - exact.mean(0))


def test_no_sum_of_two_products_overflows_sixteen_bits(tiny, tmp_path):
    """AVX2's instruction would saturate, silently."""
    graph.write(Pretrained(tiny), [2], tmp_path, gap_on_top=False)
    constants = map(
        onnx.numpy_helper.to_array, onnx.load(tmp_path / "graph.onnx").graph.initializer
    )
    largest = max(int(np.abs(c).max()) for c in constants if c.dtype == np.int8)
    assert 2 * 255 * largest < 2**15


def test_only_frozen_models_that_were_trained_so_are_quantised(tiny):
    others = [
        from_stored({"encoder": tiny}),
        small("tuned", tiny),
        small("fast", tiny, precision="bf16"),
    ]
    assert Encoder(small("fast", tiny, device="cpu")).backend.precision == "int8"
    assert "int8" not in [Encoder(settings).backend.precision for settings in others]
