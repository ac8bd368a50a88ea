"""A trained model: predict with it, save it, load it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self, TypedDict, cast

import msgspec
import numpy as np
import torch
from huggingface_hub import snapshot_download
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model
from torch import Tensor

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.discourse.senses import Distribution
from augment.model.encoding.encoder import Encoder
from augment.model.heads.base import Head
from augment.model.heads.cai import CaiHead
from augment.model.heads.costa import CostaHead
from augment.model.heads.tree import BLOCK, TreeHead
from augment.model.heads.verbal import VerbalHead
from augment.model.hierarchy import LEVELS, ByLevel, Matrix
from augment.model.settings import Settings, from_stored

CHUNK = 10_000
"""How many pairs' vectors are in memory at once."""
HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
HEADS: dict[str, Callable[[Settings, int], Head]] = {
    "mask": TreeHead,
    "costa": CostaHead,
    "cai": CaiHead,
}


class Prediction(TypedDict):
    level1: Distribution
    level2: Distribution
    level3: Distribution
    no_relation: float | None


@dataclass
class Classifier:
    """A trained model of implicit discourse relations. Get one from `Classifier.load`.

    Args:
        encoder: The transformer that turns a pair of arguments into a vector.
        head: What turns that vector into sense probabilities.

    Returns:
        A model that predicts at the three levels of the PDTB-3 hierarchy.

    Example:
        >>> model = Classifier.load("workspace/runs/fast-1")
        >>> (found,) = model.predict([("The ferry stayed in port.", "The wind was too strong.")])
        >>> likeliest = max(found["level2"], key=found["level2"].get)
    """

    encoder: Encoder
    head: Head
    weights: dict[str, float] = field(default_factory=dict)
    """What a training pair of each source counted for. A run's record keeps these."""

    @classmethod
    def untrained(cls, encoder: Encoder, settings: Settings) -> Self:
        """A model whose head has learnt nothing yet.

        Args:
            encoder: An encoder made with the same settings.
            settings: They choose the kind of head.

        Returns:
            The model, ready to be trained or to have weights loaded.

        Example:
            >>> model = Classifier.untrained(Encoder(settings), settings)
        """
        if settings.verbalise:
            return cls(encoder, VerbalHead(settings, encoder.width, encoder.word_width))
        return cls(encoder, HEADS[settings.architecture](settings, encoder.width))

    @classmethod
    def load(cls, folder: str | Path, revision: str | None = None) -> Self:
        """Open a run or a published model, of this release or an earlier one. It is not changed.

        Args:
            folder: Its folder, or its name on the Hugging Face hub, as `owner/name`. Unless it
                holds its encoder, the commit that it was trained on is taken from the Hugging
                Face cache, or downloaded.
            revision: For a name on the hub, a branch, tag or commit.

        Returns:
            The run's model.

        Example:
            >>> model = Classifier.load("workspace/runs/fast-1")
        """
        folder = _on_disk(folder, revision)
        settings, tuned = saved_settings(folder), folder / "encoder"
        classifier = cls.untrained(Encoder(settings, tuned if tuned.is_dir() else None), settings)
        with _undamaged(folder):
            if settings.epochs and not tuned.is_dir():
                raise FileNotFoundError("its fine-tuned encoder is missing")
            load_model(classifier.head, folder / "head.safetensors")
        return classifier

    def save(self, folder: str | Path) -> None:
        """Write the settings, the head and any fine-tuned encoder, as JSON and safetensors.

        Args:
            folder: Where to write them. It is made if need be.

        Returns:
            Nothing. `Classifier.load(folder)` gives the model back.

        Example:
            >>> model.corrected(0.4).save("balanced")
        """
        folder = Path(folder)
        folder.mkdir(parents=True, exist_ok=True)
        settings = msgspec.json.format(msgspec.json.encode(self.settings))
        (folder / "settings.json").write_bytes(settings)
        save_model(self.head, str(folder / "head.safetensors"))
        if self.encoder.tuned:
            self.encoder.save(folder / "encoder")

    @property
    def settings(self) -> Settings:
        """How the model was trained."""
        return self.head.settings

    def corrected(self, strength: float | None) -> Self:
        """The same model with another `prior_correction`. Only the mask architecture uses it.

        Args:
            strength: How much of the training set's skew to take out, from 0 to 1.

        Returns:
            A model that shares this one's weights. This one is unchanged.

        Example:
            >>> kinder_to_rare_senses = model.corrected(0.4)
        """
        head = copy(self.head)
        head.settings = replace(self.settings, prior_correction=strength)
        return replace(self, head=head)

    def predict(
        self,
        pairs: Sequence[Relation | tuple[str, str]],
        cache: Path | None = None,
        track: Track = silent,
    ) -> list[Prediction]:
        """The probability of every sense, for each pair.

        Args:
            pairs: `Relation`s, or `(arg1, arg2)` texts without a connective.
            cache: A folder that keeps a frozen encoder's vectors, to spare encoding them again.
            track: Wraps the batches, to show progress.

        Returns:
            For each pair, `level1` to `level3`: maps from full sense name to probability, given
            that there is a relation. `no_relation` is the probability that there is none, or None
            if the model had no example of that.

        Example:
            >>> (found,) = model.predict([("She saved for a year", "to buy a boat.")])
            >>> purpose = found["level2"]["Contingency.Purpose"]
        """
        relations = [
            p if isinstance(p, Relation) else Relation(arg1=p[0], arg2=p[1]) for p in pairs
        ]
        return [
            prediction
            for vectors in self._chunks(relations, cache, track)
            for prediction in self.predict_encoded(vectors)
        ]

    @torch.no_grad()
    def predict_encoded(self, vectors: Tensor) -> list[Prediction]:
        """What `predict` finds, for pairs that are already encoded.

        Args:
            vectors: What `encoder.vectors` returned.

        Returns:
            The maps that `predict` would.

        Example:
            >>> predictions = model.predict_encoded(model.encoder.vectors(relations))
        """
        named = self.named(self.classify(vectors))
        none = self.head.no_relation(vectors.to(self.head.to_level1.device))
        chances = [None] * len(named) if none is None else none.tolist()
        rows = zip(named, chances, strict=True)
        return [cast(Prediction, levels | {"no_relation": chance}) for levels, chance in rows]

    def probabilities(
        self, relations: Sequence[Relation], cache: Path | None = None, track: Track = silent
    ) -> ByLevel:
        """What `predict` finds, as arrays.

        Args:
            relations: The pairs.
            cache: As for `predict`.
            track: As for `predict`.

        Returns:
            For levels 1 to 3, a row a pair and a column for each of `settings.labels.at(level)`.

        Example:
            >>> level2 = model.probabilities([Relation(arg1="It rained.", arg2="We left.")])[2]
        """
        chunks = list(map(self.classify, self._chunks(relations, cache, track)))
        return {level: np.vstack([chunk[level] for chunk in chunks]) for level in LEVELS}

    @torch.no_grad()
    def classify(self, vectors: Tensor) -> ByLevel:
        """Run the head alone, on pairs that are already encoded.

        Args:
            vectors: What `encoder.vectors` returned.

        Returns:
            The arrays that `probabilities` would.

        Example:
            >>> level2 = model.classify(model.encoder.vectors(relations))[2]
        """
        levels = self.head.eval().probabilities(vectors.to(self.head.to_level1.device))
        return {level: rows.cpu().numpy() for level, rows in zip(LEVELS, levels, strict=True)}

    @torch.no_grad()
    def outcomes(self, vectors: Tensor) -> Matrix:
        """What a label on each of some natural pairs will say.

        Args:
            vectors: What `encoder.vectors` returned.

        Returns:
            A row a pair, which sums to one: each level-2 sense, and last no relation.

        Example:
            >>> unrelated = model.outcomes(model.encoder.vectors(relations))[:, -1]
        """
        blocks = []
        for block in vectors.split(BLOCK):
            level2 = self.classify(block)[2]
            none = self.head.no_relation(block.to(self.head.to_level1.device))
            chance = np.zeros_like(level2[:, :1]) if none is None else none.cpu().numpy()[:, None]
            blocks.append(np.hstack([level2 * (1 - chance), chance]))
        return np.vstack(blocks)

    def named(self, probabilities: ByLevel) -> list[dict[str, Distribution]]:
        """Put the senses' names to arrays of probabilities.

        Args:
            probabilities: What `probabilities` or `classify` returned.

        Returns:
            The three levels of what `predict` would.

        Example:
            >>> predictions = model.named(model.probabilities(relations))
        """
        names = {level: self.settings.labels.at(level) for level in LEVELS}
        return [
            {
                f"level{level}": dict(zip(names[level], row.tolist(), strict=True))
                for level, row in zip(LEVELS, rows, strict=True)
            }
            for rows in zip(*probabilities.values(), strict=True)
        ]

    def _chunks(
        self, relations: Sequence[Relation], cache: Path | None, track: Track
    ) -> Iterator[Tensor]:
        for start in range(0, max(1, len(relations)), CHUNK):
            yield self.encoder.vectors(relations[start : start + CHUNK], cache, track)


def _on_disk(model: str | Path, revision: str | None) -> Path:
    if isinstance(model, Path) or Path(model).exists() or not HUB_NAME.fullmatch(model):
        return Path(model)
    wanted = ["settings.json", "head.safetensors", "encoder/*"]
    try:
        return Path(snapshot_download(model, revision=revision, allow_patterns=wanted))
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise UserError(
            f"{model!r} is not a folder, and could not be had from the Hugging Face hub. Check "
            f"the name, and that huggingface.co can be reached. ({cause})"
        ) from None


def saved_settings(folder: Path) -> Settings:
    file = folder / "settings.json"
    if not file.is_file():
        raise UserError(f"{folder} is not a run: it has no settings.json.")
    with _undamaged(folder):
        return from_stored(msgspec.json.decode(file.read_bytes(), type=dict))


@contextmanager
def _undamaged(folder: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, msgspec.DecodeError, SafetensorError, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(f"{folder} is damaged ({cause}). Delete it and train anew.") from None
