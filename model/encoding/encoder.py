"""A pretrained transformer that turns a pair of arguments into one vector."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, digest
from augment.model.encoding import pretrained
from augment.model.encoding.cache import VectorCache
from augment.model.encoding.inputs import Batch, Tokeniser, Tokens, by_length, of_one_length
from augment.model.encoding.pretrained import Source
from augment.model.settings import AROUND, Settings

if TYPE_CHECKING:
    from augment.model.encoding.quantised import QuantisedNetwork

BATCH_SIZE = 32
TOKENS_ON_A_GPU = 24_000
"""In a batch, at most. With fewer, a GPU waits for Python."""
ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""Not cuDNN's, which is planned anew for each length of batch."""
KEPT_AT_ONCE = 256
PER_LAYER = ("layer_types", "attention_window")
"""The parts of a configuration that may have an entry for each layer."""


class Encoder:
    """Weights are loaded on first use, which a full cache never comes to."""

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """`folder` is one that `save` wrote; by default, the settings' pretrained encoder."""
        self.settings = settings
        self.tuned = folder is not None
        self.source = Source(str(folder)) if folder else Source(settings.encoder, settings.revision)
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
        self.is_quantised = pretrained.uses_integers(settings, self.config)

    @cached_property
    def network(self) -> Any:
        network = self.source.network(self.config, with_head=self.settings.verbalise)
        return network.to(pretrained.device())

    @cached_property
    def _quantised(self) -> "QuantisedNetwork":
        from augment.model.encoding.quantised import QuantisedNetwork

        network = self.source.network(self.config, with_head=False)
        narrow = not self.settings.around or min(self.layers) < max(self.layers)
        return QuantisedNetwork(network, self.tokenise.pretrained, self.layers, gap_on_top=narrow)

    def read(self, batch: Batch) -> Tensor:
        """Run the network, and take the vectors that the head needs out of all that it computed."""
        states, words = self._run(batch)
        if not self.layers:
            return states[max(states)][:, 0].float()
        return torch.cat([self._around_the_gap(states, batch), *words], 1)

    def _run(self, batch: Batch) -> tuple[dict[int, Tensor], list[Tensor]]:
        """The states by layer, and with `verbalise` the word that would fill the gap."""
        if self.is_quantised:
            return self._quantised(batch.ids, batch.gaps), []
        words: list[Tensor] = []

        def take_words(_: object, inputs: tuple[Tensor]) -> Tensor:
            """Keep what the vocabulary would be scored against, and leave nothing to score."""
            words.append(inputs[0][torch.arange(len(batch.gaps)), batch.gaps])
            return inputs[0][:, :0]

        with ExitStack() as stack:
            if self.settings.verbalise:
                stack.enter_context(self._vocabulary.register_forward_pre_hook(take_words))
            halved = pretrained.uses_bfloat16(self.settings)
            stack.enter_context(torch.autocast(batch.ids.device.type, torch.bfloat16, halved))
            stack.enter_context(sdpa_kernel(ATTENTION))
            output = self.network(batch.ids, batch.attention, output_hidden_states=True)
        if self.settings.verbalise and not words:
            raise self.source.headless()
        return dict(enumerate(output.hidden_states)), words

    def _around_the_gap(self, states: Mapping[int, Tensor], batch: Batch) -> Tensor:
        rows = torch.arange(len(batch.gaps))
        blocks = [states[layer][rows, batch.gaps].float() for layer in self.layers]
        if self.settings.around:
            lowest = states[min(self.layers)].float()
            blocks += (batch.arguments() @ lowest).unbind(1)
            blocks += (lowest[rows, batch.gaps + step] for step in (-1, 1))
        return torch.cat(blocks, 1)

    @torch.no_grad()
    def embed(self, groups: Sequence[Sequence[str]]) -> Tensor:
        """For each group of words, the mean of what the language model scores them by."""
        table = self._vocabulary.weight.cpu()
        return torch.stack([table[self.tokenise.whole_words(words)].mean(0) for words in groups])

    def vectors(
        self, relations: Sequence[Relation], cache: Path | None = None, track: Track = silent
    ) -> Tensor:
        """One row a relation. Only an encoder as it was published keeps them in `cache`."""
        return self.halved([self.tokenise(r) for r in relations], cache, track).float()

    def halved(
        self, rows: Sequence[Tokens], cache: Path | None = None, track: Track = silent
    ) -> Tensor:
        """Vectors at the precision of the cache, so that a first run sees what later ones do."""
        keys = [digest(str(row.ids)) for row in rows]
        with VectorCache(None if self.tuned else self._cache_file(cache)) as store:
            found = store.get(keys)
            missing = {key: row for key, row in zip(keys, rows, strict=True) if key not in found}
            new_keys = list(missing)
            encoded = self._in_batches(self.read, list(missing.values()), track)
            while fresh := {new_keys[n]: row.half() for n, row in islice(encoded, KEPT_AT_ONCE)}:
                found |= store.put(fresh)
        if not keys:
            return torch.empty(0, self.width + self.word_width, dtype=torch.half)
        return torch.stack([found[key] for key in keys])

    def states(self, rows: Sequence[Tokens]) -> Iterator[tuple[int, Tensor]]:
        """Each row's number with its tokens' states, at the layer that `around` reads."""
        layer = min(self.layers)
        for number, states in self._in_batches(lambda batch: self._run(batch)[0][layer], rows):
            yield number, states[: len(rows[number].ids)].float()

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

    def _prepare(self) -> object:
        """Load the network once, before several threads ask for it."""
        return self._quantised if self.is_quantised else self.network.eval()

    def _in_batches(
        self, work: Callable[[Batch], Tensor], rows: Sequence[Tokens], track: Track = silent
    ) -> Iterator[tuple[int, Tensor]]:
        """Each row's number, with its part of what `work` makes of its batch, in any order."""
        if not (lengths := [len(row.ids) for row in rows]):
            return
        size = BATCH_SIZE if pretrained.device().type == "cpu" else TOKENS_ON_A_GPU // max(lengths)
        batches = of_one_length(lengths) if self.is_quantised else by_length(lengths, size)
        spread = pretrained.on_every_core if self.is_quantised else map
        self._prepare()

        @torch.no_grad()
        def do(numbers: list[int]) -> Tensor:
            batch = self.tokenise.batch([rows[i] for i in numbers])
            return work(batch.to(pretrained.device())).cpu()

        shown = track(batches, f"Encoding {len(rows):,} pairs")
        for numbers, results in zip(shown, spread(do, batches), strict=True):
            yield from zip(numbers, results, strict=True)

    @property
    def identity(self) -> str:
        """Changes whenever the vector of some tokens would."""
        reading = (self.layers, self.width, self.word_width)
        numbers = "int8" if self.is_quantised else str(pretrained.uses_bfloat16(self.settings))
        return digest(self.source.identity, str(reading), numbers)

    def _cache_file(self, folder: Path | None) -> Path | None:
        return folder and folder / f"vectors-{self.identity}.sqlite"
