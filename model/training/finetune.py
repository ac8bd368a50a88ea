"""Training the encoder together with its head, on whatever devices Accelerate offers."""

import math
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from augment.discourse.drafts import staged
from augment.discourse.progress import Track, silent
from augment.model.classifier import Classifier
from augment.model.encoding import pretrained
from augment.model.encoding.inputs import Batch, Tokens, shuffled
from augment.model.heads.base import Targets
from augment.model.settings import Settings

BUCKET = 20


class _Objective(nn.Module):
    """Encoder and head as the one module that distributed training needs."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.network = classifier.encoder.network
        self.head = classifier.head
        self.read = classifier.encoder.read
        self.autocast = pretrained.uses_bfloat16(classifier.settings)

    def forward(self, batch: Batch, targets: Targets) -> Tensor:
        with torch.autocast(batch.ids.device.type, torch.bfloat16, self.autocast):
            output = self.network(batch.ids, batch.attention, output_hidden_states=True)
        return self.head.loss(self.read(output, batch), targets) @ targets.weight


@dataclass
class _State:
    """All that is needed to carry on after an epoch."""

    weights: dict[str, nn.Parameter]
    optimiser: torch.optim.Optimizer
    dev_scores: list[float] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        tensors = {f"best/{name}": weight for name, weight in self.best.items()}
        for name, weight in self.weights.items():
            tensors[f"weight/{name}"] = weight.data
            tensors |= {f"{k}/{name}": v for k, v in self.optimiser.state.get(weight, {}).items()}
        with staged(path) as draft:
            save_file(tensors, draft, {"dev_scores": msgspec.json.encode(self.dev_scores).decode()})

    def restore(self, path: Path) -> None:
        with safe_open(path, "pt") as file:
            self.dev_scores = msgspec.json.decode(file.metadata()["dev_scores"])
        for key, tensor in load_file(path).items():
            kind, name = key.split("/")
            weight = self.weights[name]
            if kind == "weight":
                weight.data.copy_(tensor)
            elif kind == "best":
                self.best[name] = tensor
            else:
                self.optimiser.state[weight][kind] = tensor.to(weight.device)

    @property
    def epochs_since_best(self) -> int:
        return self.dev_scores[::-1].index(max(self.dev_scores)) if self.dev_scores else 0


def finetune(
    classifier: Classifier,
    rows: Sequence[Tokens],
    targets: Targets,
    dev_score: Callable[[], float],
    checkpoint: Path | None = None,
    track: Track = silent,
) -> list[float]:
    """Returns the dev score after each epoch. Carries on from `checkpoint` if that exists."""
    settings, encoder = classifier.settings, classifier.encoder
    devices = accelerator()
    encoder.tuned = True
    _freeze(encoder.network, round(settings.frozen_layers * encoder.depth))
    objective = _Objective(classifier).to(devices.device)
    weights = {name: w for name, w in objective.named_parameters() if w.requires_grad}
    state = _State(weights, torch.optim.Adam(weights.values(), fused=True))
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
    replica = devices.prepare(objective)
    width = max(len(row.ids) for row in rows) if settings.padding == "dataset" else 0
    # Thousands of light pairs would take most of the time, so an epoch draws a few heavier ones.
    heavier = torch.where(targets.stripped == 1, settings.added_weight, targets.weight)
    chances, targets = (targets.weight / heavier).tolist(), targets._replace(weight=heavier)

    for epoch in range(len(state.dev_scores), settings.epochs):
        if settings.patience and state.epochs_since_best >= settings.patience:
            break
        rng = random.Random(f"{settings.seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32) + devices.process_index)
        drawn = {i: row for i, row in enumerate(rows) if rng.random() < chances[i]}
        batches = shuffled(drawn, settings.batch_size, rng, bucket=1 if width else BUCKET)
        replica.train()
        shown = track if devices.is_main_process else silent
        for step, batch in enumerate(shown(batches, f"Epoch {epoch + 1} of {settings.epochs}")):
            done = (epoch + (step + 0.5) / len(batches)) / settings.epochs
            state.optimiser.param_groups[0]["lr"] = learning_rate(settings, done)
            # Every process must take part in every step, with a weightless row if it has no other.
            share = batch[devices.process_index :: devices.num_processes]
            inputs = encoder.tokenise.batch([rows[i] for i in share or batch[:1]], width)
            loss = replica(
                inputs.to(devices.device), targets.rows(share or batch[:1], devices.device)
            )
            devices.backward(loss * bool(share) * devices.num_processes / len(batch))
            if settings.architecture != "costa":
                nn.utils.clip_grad_norm_(weights.values(), 1.0)
            state.optimiser.step()
            state.optimiser.zero_grad()

        state.dev_scores.append(dev_score())
        if settings.patience and state.epochs_since_best == 0:
            state.best = {name: weight.data.cpu().clone() for name, weight in weights.items()}
        if checkpoint and devices.is_main_process:
            state.save(checkpoint)

    for name, best in state.best.items():
        weights[name].data.copy_(best)
    classifier.head.cpu()
    return state.dev_scores


def accelerator() -> Accelerator:
    # The pooler of BERT-like encoders is loaded but never read.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=pretrained.device().type == "cpu", kwargs_handlers=[unused])


def learning_rate(settings: Settings, done: float) -> float:
    """The rate when the share `done` of training is over."""
    factor = {
        "constant": 1.0,
        "warmup-decay": min(done / 0.1, (1 - done) / 0.9),
        "linear-half": max(0.5, 1 - done),
        "cosine-restarts": 0.75 + 0.25 * math.cos(math.pi * (2 * done % 1)),
    }[settings.schedule]
    return settings.learning_rate * factor


def _freeze(network: nn.Module, layers: int) -> None:
    """Hold the embeddings and the first `layers` layers still, if `layers` is not zero."""
    for name, weight in network.named_parameters():
        number = re.search(r"\blayers?\.(\d+)\.", name)
        below = int(number[1]) < layers if number else "embeddings" in name
        weight.requires_grad_(not (layers and below))
