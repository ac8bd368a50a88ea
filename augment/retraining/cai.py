"""Cai's protocol, which scores the added pairs too, for comparison with that paper's figures."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec

from augment.discourse.relation import Relation
from augment.model.evaluation import folds
from augment.model.evaluation.comparison import Gold, Spread
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer
from augment.retraining.data import Data
from augment.retraining.results import CaisFigures


def figures(
    trainer: Trainer, settings: Settings, base: Data, added: Sequence[Relation]
) -> CaisFigures:
    """Folds by example with no guard, no prior correction, and added pairs as ordinary ones."""
    settings = replace(
        settings, prior_correction=0, corpus_weight=1.0, weigh_sources=False, context=0
    )
    corpus = base.train + base.dev + base.test
    ordinary = [msgspec.structs.replace(pair, stripped=False) for pair in added]

    def macro_f1(relations: Sequence[Relation]) -> Spread:
        scores = []
        for train, dev, test in trainer.track(
            list(folds.folds(relations, "example")), "Cai's folds"
        ):
            model = trainer.train(settings, train, dev, directions=False)
            predicted = model.probabilities(test, trainer.cache)[2]
            scores += Gold(test, settings.labels).arm([predicted]).totals("macro_f1").tolist()
        return Spread.of(scores)

    return CaisFigures(macro_f1(corpus), macro_f1([*corpus, *ordinary]))
