import pytest
import torch

from augment.discourse.relation import Relation
from augment.model.settings import configure
from augment.model.training import sources

SENSES = configure().labels.level2[:4]
VOTED = {"votes": [{"origin": "simulated"}]}


def weighed(own, **changes):
    """The team's pairs, a corpus that labels as they do, and one that confuses the senses."""
    vectors = torch.randn(own + 1200, 8, generator=torch.Generator().manual_seed(0))
    kinds = [("ted", 0, VOTED)] * own + [("sound", 0, {})] * 600 + [("confused", 1, {})] * 600
    relations = [
        Relation(arg1="", arg2="", senses={SENSES[(n + shift) % 4]: 1}, source=name, provenance=by)
        for n, (name, shift, by) in zip(vectors[:, :4].argmax(1).tolist(), kinds, strict=True)
    ]
    return sources.weighed(relations, vectors, configure("fast", changes))


def test_a_source_that_misleads_loses_weight_and_one_that_helps_gains():
    expected = {sources.OWN: 1, "sound": 0.75, "confused": 0.025}
    assert weighed(200) == pytest.approx(expected)


def test_the_rule_stands_with_few_labels_or_if_asked():
    assert set(weighed(40).values()) == {1, 1 / 1.8}
    assert set(weighed(200, weigh_sources=False).values()) == {1, 0.25}
