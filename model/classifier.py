"""A trained model: predict with it, save it, load it."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import msgspec
import numpy as np
import torch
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
from augment.model.heads.tree import TreeHead
from augment.model.heads.verbal import VerbalHead
from augment.model.hierarchy import LEVELS, ByLevel
from augment.model.settings import Settings, from_stored

CHUNK = 10_000
"""How many pairs' vectors are in memory at once."""
HEADS: dict[str, Callable[[Settings, int], Head]] = {
    "mask": TreeHead,
    "costa": CostaHead,
    "cai": CaiHead,
}


@dataclass
class Classifier:
    encoder: Encoder
    head: Head

    @classmethod
    def untrained(cls, encoder: Encoder, settings: Settings) -> Self:
        if settings.verbalise:
            return cls(encoder, VerbalHead(settings, encoder.width, encoder.word_width))
        return cls(encoder, HEADS[settings.architecture](settings, encoder.width))

    @classmethod
    def load(cls, folder: str | Path) -> Self:
        folder = Path(folder)
        if not (folder / "settings.json").is_file():
            raise UserError(f"{folder} is not a run: it has no settings.json.")
        tuned = folder / "encoder"
        try:
            settings = from_stored(
                msgspec.json.decode((folder / "settings.json").read_bytes(), type=dict)
            )
            encoder = Encoder(settings, str(tuned) if tuned.is_dir() else None)
            classifier = cls.untrained(encoder, settings)
            load_model(classifier.head, folder / "head.safetensors")
        except (msgspec.DecodeError, SafetensorError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise UserError(f"{folder} is damaged ({cause}). Delete it and train anew.") from None
        return classifier

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        settings = msgspec.json.format(msgspec.json.encode(self.settings))
        (folder / "settings.json").write_bytes(settings)
        save_model(self.head, str(folder / "head.safetensors"))
        if self.encoder.tuned:
            self.encoder.save(folder / "encoder")

    @property
    def settings(self) -> Settings:
        return self.head.settings

    def corrected(self, strength: float) -> Self:
        """The same model with another `prior_correction`."""
        head = copy(self.head)
        head.settings = replace(self.settings, prior_correction=strength)
        return replace(self, head=head)

    def predict(
        self,
        pairs: Sequence[Relation | tuple[str, str]],
        cache: Path | None = None,
        track: Track = silent,
    ) -> list[dict[str, Distribution]]:
        """For each pair, `level1` to `level3`: maps from full sense name to probability."""
        relations = [
            p if isinstance(p, Relation) else Relation(arg1=p[0], arg2=p[1]) for p in pairs
        ]
        return self.named(self.probabilities(relations, cache, track))

    def probabilities(
        self, relations: Sequence[Relation], cache: Path | None = None, track: Track = silent
    ) -> ByLevel:
        chunks = [
            self.classify(self.encoder.vectors(relations[start : start + CHUNK], cache, track))
            for start in range(0, max(1, len(relations)), CHUNK)
        ]
        return {level: np.vstack([chunk[level] for chunk in chunks]) for level in LEVELS}

    @torch.no_grad()
    def classify(self, vectors: Tensor) -> ByLevel:
        levels = self.head.eval().probabilities(vectors.to(self.head.to_level1.device))
        return {level: rows.cpu().numpy() for level, rows in zip(LEVELS, levels, strict=True)}

    def named(self, probabilities: ByLevel) -> list[dict[str, Distribution]]:
        names = {level: self.settings.labels.at(level) for level in LEVELS}
        return [
            {
                f"level{level}": dict(zip(names[level], row.tolist(), strict=True))
                for level, row in zip(LEVELS, rows, strict=True)
            }
            for rows in zip(*probabilities.values(), strict=True)
        ]
