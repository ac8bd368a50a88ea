from augment.discourse.formats import jsonl
from augment.model.settings import configure
from augment.model.training.examples import Example
from augment.model.training.trainer import Trainer
from tests.conftest import DEMO

ROWS = jsonl.load(DEMO / "corpus.jsonl")
TRAIN, TEST = ([r for r in ROWS if r.split == split] for split in ("train", "test"))
CAUSE, MANNER = "Contingency.Cause", "Expansion.Manner"


def small(preset, tiny, **changes):
    return configure(preset, {"encoder": tiny, "epochs": 2 * (preset != "fast"), **changes})


def trained(settings, train=TRAIN, dev=(), **options):
    return Trainer(settings, **options).train(list(map(Example, train)), dev)


def spying(log):
    return lambda items, description, total=None: (log.append(description), items)[1]
