"""From labelled relations to a `Classifier`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec
import torch
from torch import Tensor

from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, digest
from augment.model import hierarchy
from augment.model.classifier import Classifier, saved_settings
from augment.model.encoding import pretrained
from augment.model.encoding.encoder import Encoder
from augment.model.evaluation import metrics
from augment.model.heads.base import Targets
from augment.model.heads.cai import CaiHead
from augment.model.heads.tree import TreeHead
from augment.model.heads.verbal import VerbalHead
from augment.model.settings import Settings
from augment.model.training import probe, sources, verbaliser
from augment.model.training.finetune import finetune

# With fewer dev pairs than this, a fitted temperature is mostly noise.
LEAST_TO_CALIBRATE = 100
SAME_WHEN_CUT = ("bert", "distilbert", "roberta", "xlm-roberta")
"""Families whose layers give the same with the layers above removed. Some normalise the last."""


@dataclass
class Trainer:
    """Trains any number of models, sharing a frozen encoder between them."""

    cache: Path | None = None
    track: Track = silent
    start: Path | None = None
    """An earlier run whose fine-tuned encoder every model starts from."""
    _frozen: dict[object, Encoder] = field(default_factory=dict, init=False)
    _revisions: dict[object, str] = field(default_factory=dict, init=False)
    _vectors: dict[Encoder, dict[object, Tensor]] = field(default_factory=dict, init=False)

    def train(
        self,
        settings: Settings,
        train: Sequence[Relation],
        dev: Sequence[Relation] = (),
        *,
        directions: bool = True,
    ) -> Classifier:
        """A frozen model that is only scored at level 2 can do without `directions`."""
        train = hierarchy.in_label_set(train, settings.labels)
        dev = hierarchy.in_label_set(dev, settings.labels)
        if not train:
            raise UserError(f"No training relation has a sense of the {settings.label_set} set.")
        if settings.architecture == "cai":
            train = _one_sense_each(train, settings)
        settings = self._pinned(settings)
        torch.manual_seed(settings.seed)
        encoder = Encoder(settings, self._source()) if settings.epochs else self.frozen(settings)
        classifier = Classifier.untrained(encoder, settings)
        head, weights = classifier.head, None
        if isinstance(head, TreeHead):
            vectors = self._first_vectors(settings, encoder, train)
            classifier.weights = weights = sources.weighed(train, vectors, settings)
        targets = targets_for(train, settings, weights)
        if isinstance(head, TreeHead):
            # Before fine-tuning too: a random head would undo pretrained features
            # (Kumar et al., 2022).
            probe.fit(head, vectors, targets, directions=directions or bool(settings.epochs))
        elif isinstance(head, CaiHead):
            head.leaf_counts += targets.level3.sum(0)
        if settings.epochs:
            torch.manual_seed(settings.seed)  # Whether or not a cold cache drew from it.
            if isinstance(head, VerbalHead):
                verbaliser.prime(head, encoder, train)
            self._finetune(classifier, train, dev, targets)
        if isinstance(head, TreeHead) and len(dev) >= LEAST_TO_CALIBRATE:
            probe.calibrate(head, self.encode(encoder, dev), targets_for(dev, settings))
        return classifier

    def teach_no_relation(
        self, classifier: Classifier, train: Sequence[Relation], unrelated: Sequence[Relation]
    ) -> None:
        """From the natural pairs that it was trained on, against some that have no relation.

        Of `unrelated`, a corpus's have the type EntRel or NoRel, and the team's are Implicit.
        """
        head, settings = classifier.head, classifier.settings
        related = [relation for relation in train if relation.natural]
        if not (isinstance(head, TreeHead) and settings.no_relation and related and unrelated):
            return
        own = torch.tensor([*(bool(r.origins) for r in related), *(r.natural for r in unrelated)])
        labels = torch.cat([torch.zeros(len(related)), torch.ones(len(unrelated))])
        # What counts as no relation differs between annotators even more than senses do.
        weight = torch.where(own, 1.0, sources.of_a_corpus(settings, int(own.sum())) ** 2)
        vectors = self.encode(classifier.encoder, [*related, *unrelated])
        probe.fit_no_relation(head, vectors, labels, weight, ~own & (own * labels).any())

    def frozen(self, settings: Settings) -> Encoder:
        settings = self._pinned(settings)
        reading = (settings.layers, bool(settings.around), settings.max_tokens, settings.context)
        key = (settings.encoder, settings.revision, settings.precision, settings.quantise, reading)
        if key not in self._frozen:
            self._frozen[key] = Encoder(
                replace(settings, epochs=0, verbalise=False), self._source()
            )
        return self._frozen[key]

    def vectors(self, settings: Settings, relations: Sequence[Relation]) -> Tensor:
        """As the encoder reads them before any fine-tuning."""
        return self.encode(self.frozen(settings), relations).float()

    def encode(self, encoder: Encoder, relations: Sequence[Relation]) -> Tensor:
        """A frozen encoder's vectors stay in memory, at half precision, for the next model."""
        if encoder.settings.epochs or not relations:
            return encoder.vectors(relations, self.cache, self.track)
        known = self._vectors.setdefault(encoder, {})
        keys = list(map(encoder.tokenise.text, relations))
        if new := {key: r for key, r in zip(keys, relations, strict=True) if key not in known}:
            rows = list(map(encoder.tokenise, new.values()))
            known.update(zip(new, encoder.halved(rows, self.cache, self.track), strict=True))
        return torch.stack([known[key] for key in keys])

    @torch.no_grad()
    def level2(
        self, model: Classifier, relations: Sequence[Relation], strengths: Iterable[float | None]
    ) -> list[hierarchy.Matrix]:
        """What `model` predicts with each strength of prior correction."""
        vectors = self.encode(model.encoder, relations)
        if not isinstance(head := model.head, TreeHead):
            return [model.classify(vectors)[2] for _ in strengths]
        logits = head.sense_logits(vectors)
        return [head.corrected(logits, strength).numpy() for strength in strengths]

    def _pinned(self, settings: Settings) -> Settings:
        """With the encoder's revision, which is looked up once for all of this trainer's models."""
        if self.start:
            origin = saved_settings(self.start)
            return replace(settings, encoder=origin.encoder, revision=origin.revision)
        if (key := (settings.encoder, settings.revision)) not in self._revisions:
            self._revisions[key] = pretrained.Source(*key).revision
        return replace(settings, revision=self._revisions[key])

    def _first_vectors(
        self, settings: Settings, encoder: Encoder, train: Sequence[Relation]
    ) -> Tensor:
        """As `encoder` reads them now: from the frozen encoder's cache, where that is the same."""
        if settings.verbalise:
            encoder.vectors(train[:1])  # Refuse one without a head before encoding the corpus.
            if encoder.config.model_type not in SAME_WHEN_CUT:
                return encoder.vectors(train, self.cache, self.track)[:, : encoder.width]
        return self.encode(self.frozen(settings), train)

    def _source(self) -> Path | None:
        if self.start and not (self.start / "encoder").is_dir():
            raise UserError(
                f"{self.start.name} has a frozen encoder, so there is nothing to start from. "
                "Train it with --preset tuned, or mix the corpora by giving --corpus twice."
            )
        return self.start and self.start / "encoder"

    def _finetune(
        self,
        classifier: Classifier,
        train: Sequence[Relation],
        dev: Sequence[Relation],
        targets: Targets,
    ) -> None:
        settings, encoder = classifier.settings, classifier.encoder
        level = settings.level if settings.architecture == "cai" else 2
        gold = hierarchy.targets(dev, settings.labels)[level]

        def dev_accuracy() -> float:
            if not (dev and settings.patience):
                return 0.0  # Of equal epochs the last is kept.
            return metrics.accuracy(gold, classifier.probabilities(dev, track=self.track)[level])

        job = digest(repr(settings), encoder.source.identity, jsonl.fingerprint([*train, *dev]))
        checkpoint = self.cache and self.cache / f"checkpoint-{job}.pt"
        rows = [encoder.tokenise(relation) for relation in train]
        finetune(classifier, rows, targets, dev_accuracy, checkpoint, self.track)


def is_main_process() -> bool:
    """Under `accelerate launch` every process trains, and one of them keeps the result."""
    return os.environ.get("RANK", "0") == "0"


def targets_for(
    relations: Sequence[Relation], settings: Settings, weights: Mapping[str, float] | None = None
) -> Targets:
    """`weights` are by source."""
    levels = map(torch.from_numpy, hierarchy.targets(relations, settings.labels).values())
    stripped = torch.tensor([float(relation.stripped) for relation in relations])
    if settings.architecture != "mask" or stripped.all():
        stripped.zero_()
    weights = weights or sources.by_rule(relations, settings)
    weight = torch.tensor([weights[sources.of(relation)] for relation in relations]).float()
    _, connective = verbaliser.connectives(relations)
    return Targets(next(levels), next(levels), next(levels), weight, stripped, connective)


def _one_sense_each(relations: Sequence[Relation], settings: Settings) -> list[Relation]:
    return [
        msgspec.structs.replace(relation, senses={sense: 1.0})
        for relation in relations
        for sense in senses.tops(settings.labels.restrict(relation.senses))
    ]
