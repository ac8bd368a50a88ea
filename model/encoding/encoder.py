"""A pretrained transformer that turns a pair of arguments into one vector."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformers import AutoConfig, AutoModel, AutoModelForMaskedLM, AutoTokenizer

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, digest
from augment.model.encoding import pretrained
from augment.model.encoding.cache import VectorCache
from augment.model.encoding.inputs import Batch, Tokeniser, Tokens, by_length
from augment.model.settings import AROUND, Settings

BATCH_SIZE = 32


class Encoder:
    """Weights are loaded on first use, which a full cache never comes to."""

    def __init__(self, settings: Settings, source: str | None = None) -> None:
        """`source` is a folder that `save` wrote; by default, the settings' pretrained encoder."""
        self.settings = settings
        self.source = source or settings.encoder
        self.tuned = source is not None
        self.config = pretrained.load(AutoConfig, self.source)
        self.tokenise = Tokeniser(pretrained.load(AutoTokenizer, self.source), settings)
        self.depth: int = getattr(self.config, "full_depth", self.config.num_hidden_layers)
        self.layers: list[int] = []
        if settings.architecture == "mask":
            self.layers = [max(1, round(share * self.depth)) for share in settings.layers]
            top = self.depth if settings.verbalise else max(self.layers)
            if top > self.config.num_hidden_layers:
                raise UserError(
                    f"{self.source} was saved without layer {top}. Use the `layers` and "
                    "`verbalise` settings of its run."
                )
            # Layers above the last one that is read are never run.
            self.config.update({"num_hidden_layers": top, "full_depth": self.depth})
        blocks = len(self.layers) + AROUND * bool(settings.around) if self.layers else 1
        self.width: int = self.config.hidden_size * blocks
        word_width = getattr(self.config, "embedding_size", self.config.hidden_size)
        self.word_width: int = word_width if settings.verbalise else 0

    @cached_property
    def network(self) -> Any:
        kind = AutoModelForMaskedLM if self.settings.verbalise else AutoModel
        network = pretrained.load(kind, self.source, config=self.config, dtype=torch.float32)
        if self.settings.verbalise:
            # Its "logits" become the vectors that it would score the whole vocabulary against.
            network.get_output_embeddings().forward = lambda vectors: vectors
        return network.to(pretrained.device())

    def read(self, output: Any, batch: Batch) -> Tensor:
        """The vectors that the head needs, out of all that the network computed."""
        states: tuple[Tensor, ...] = output.hidden_states
        if not self.layers:
            return states[-1][:, 0].float()
        rows = torch.arange(len(batch.gaps))
        blocks = [states[layer][rows, batch.gaps] for layer in self.layers]
        if self.settings.around:
            lowest = states[min(self.layers)].float()
            blocks += (batch.arguments() @ lowest).unbind(1)
            blocks += (lowest[rows, batch.gaps + step] for step in (-1, 1))
        if self.settings.verbalise:
            blocks.append(output.logits[rows, batch.gaps])
        return torch.cat([block.float() for block in blocks], 1)

    @torch.no_grad()
    def embed(self, groups: Sequence[Sequence[str]]) -> Tensor:
        """For each group of words, the mean of what the language model scores them by."""
        table = self.network.get_output_embeddings().weight.cpu()
        return torch.stack([table[self.tokenise.whole_words(words)].mean(0) for words in groups])

    def vectors(
        self, relations: Sequence[Relation], cache: Path | None = None, track: Track = silent
    ) -> Tensor:
        """One row a relation. Only an encoder as it was published keeps them in `cache`."""
        rows = [self.tokenise(relation) for relation in relations]
        keys = [digest(str(row.ids)) for row in rows]
        with VectorCache(None if self.tuned else self._cache_file(cache)) as store:
            found = store.get(keys)
            missing = {key: row for key, row in zip(keys, rows, strict=True) if key not in found}
            new_keys, new_rows = list(missing), list(missing.values())
            batches = by_length(new_rows, BATCH_SIZE)
            for batch in track(batches, f"Encoding {len(missing):,} pairs") if batches else ():
                encoded = self._encode([new_rows[i] for i in batch])
                found |= store.put([new_keys[i] for i in batch], encoded)
        if not keys:
            return torch.empty(0, self.width + self.word_width)
        return torch.stack([found[key] for key in keys])

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokenise.pretrained.save_pretrained(folder)

    @torch.no_grad()
    def _encode(self, rows: Sequence[Tokens]) -> Tensor:
        device = pretrained.device()
        batch = self.tokenise.batch(rows).to(device)
        with torch.autocast(device.type, torch.bfloat16, pretrained.uses_bfloat16(self.settings)):
            output = self.network.eval()(batch.ids, batch.attention, output_hidden_states=True)
        return self.read(output, batch).cpu()

    def _cache_file(self, folder: Path | None) -> Path | None:
        weights = pretrained.identity(self.source, self.config)
        reading = (self.layers, self.width, self.word_width)
        name = digest(weights, str(reading), str(pretrained.uses_bfloat16(self.settings)))
        return folder and folder / f"vectors-{name}.sqlite"
