"""A pretrained transformer that turns a pair of arguments into one vector."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, digest
from augment.model.encoding import pretrained
from augment.model.encoding.cache import VectorCache
from augment.model.encoding.inputs import Batch, Tokeniser, Tokens, by_length
from augment.model.settings import AROUND, Settings

BATCH_SIZE = 32
PER_LAYER = ("layer_types", "attention_window")
"""The parts of a configuration that may have an entry for each layer."""


class Encoder:
    """Weights are loaded on first use, which a full cache never comes to."""

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """`folder` is one that `save` wrote; by default, the settings' pretrained encoder."""
        self.settings = settings
        self.tuned = folder is not None
        self.source = pretrained.Source(str(folder or settings.encoder), settings.revision)
        self.config = self.source.config()
        self.tokenise = Tokeniser(self.source.tokeniser(), settings)
        self.depth: int = getattr(self.config, "full_depth", self.config.num_hidden_layers)
        self.layers: list[int] = []
        if settings.architecture == "mask":
            self.layers = [max(1, round(share * self.depth)) for share in settings.layers]
            top = self.depth if settings.verbalise else max(self.layers)
            self._keep_layers(top)
        blocks = len(self.layers) + AROUND * bool(settings.around) if self.layers else 1
        self.width: int = self.config.hidden_size * blocks
        word_width = getattr(self.config, "embedding_size", self.config.hidden_size)
        self.word_width: int = word_width if settings.verbalise else 0

    @cached_property
    def network(self) -> Any:
        network = self.source.network(self.config, with_head=self.settings.verbalise)
        return network.to(pretrained.device())

    def read(self, batch: Batch) -> Tensor:
        """Run the network, and take the vectors that the head needs out of all that it computed."""
        rows = torch.arange(len(batch.gaps))
        words: list[Tensor] = []

        def take_words(_: object, inputs: tuple[Tensor]) -> Tensor:
            """Keep what the vocabulary would be scored against, and leave nothing to score."""
            words.append(inputs[0][rows, batch.gaps])
            return inputs[0][:, :0]

        with ExitStack() as stack:
            if self.settings.verbalise:
                stack.enter_context(self._vocabulary.register_forward_pre_hook(take_words))
            halved = pretrained.uses_bfloat16(self.settings)
            stack.enter_context(torch.autocast(batch.ids.device.type, torch.bfloat16, halved))
            output = self.network(batch.ids, batch.attention, output_hidden_states=True)
        if self.settings.verbalise and not words:
            raise self.source.headless()
        states: tuple[Tensor, ...] = output.hidden_states
        if not self.layers:
            return states[-1][:, 0].float()
        blocks = [states[layer][rows, batch.gaps] for layer in self.layers]
        if self.settings.around:
            lowest = states[min(self.layers)].float()
            blocks += (batch.arguments() @ lowest).unbind(1)
            blocks += (lowest[rows, batch.gaps + step] for step in (-1, 1))
        return torch.cat([block.float() for block in blocks + words], 1)

    @torch.no_grad()
    def embed(self, groups: Sequence[Sequence[str]]) -> Tensor:
        """For each group of words, the mean of what the language model scores them by."""
        table = self._vocabulary.weight.cpu()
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
        with pretrained.quietly():
            self.network.save_pretrained(folder)
        self.tokenise.pretrained.save_pretrained(folder)

    @property
    def _vocabulary(self) -> Any:
        """The last layer of the language-model head, which has a row for each token."""
        layer = self.network.get_output_embeddings()
        if layer is None or layer.weight.shape != (self.config.vocab_size, self.word_width):
            raise self.source.headless()
        return layer

    def _keep_layers(self, top: int) -> None:
        """Layers above the last one that is read are never loaded."""
        if top > self.config.num_hidden_layers:
            raise UserError(
                f"{self.source.name} was saved without layer {top}. Use the `layers` and "
                "`verbalise` settings of its run."
            )
        stored = self.config.to_dict()
        lists = {name: stored[name][:top] for name in PER_LAYER if type(stored.get(name)) is list}
        self.config.update({"num_hidden_layers": top, "full_depth": self.depth, **lists})

    @torch.no_grad()
    def _encode(self, rows: Sequence[Tokens]) -> Tensor:
        self.network.eval()
        return self.read(self.tokenise.batch(rows).to(pretrained.device())).cpu()

    def _cache_file(self, folder: Path | None) -> Path | None:
        reading = (self.layers, self.width, self.word_width)
        name = digest(
            self.source.identity, str(reading), str(pretrained.uses_bfloat16(self.settings))
        )
        return folder and folder / f"vectors-{name}.sqlite"
