"""Training the encoder together with its head, on whatever devices Accelerate offers."""

import math
import random
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from torch.optim import Optimizer, lr_scheduler
from transformers import get_constant_schedule, get_linear_schedule_with_warmup

from augment.discourse.progress import Track, silent
from augment.model.classifier import Classifier
from augment.model.encoding import pretrained
from augment.model.encoding.inputs import Batch, Tokens, shuffled
from augment.model.heads.base import Targets
from augment.model.settings import Settings
from augment.model.training.checkpoint import Checkpoint, from_main_process

BUCKET = 20


class _Objective(nn.Module):
    """Encoder and head as the one module that distributed training needs."""

    def __init__(self, classifier: Classifier) -> None:
        super().__init__()
        self.network = classifier.encoder.network
        self.head = classifier.head
        self.read = classifier.encoder.read

    def forward(self, batch: Batch, targets: Targets) -> Tensor:
        return self.head.loss(self.read(batch), targets) @ targets.weight


def finetune(
    classifier: Classifier,
    rows: Sequence[Tokens],
    targets: Targets,
    dev_score: Callable[[], float],
    checkpoint: Path | None = None,
    track: Track = silent,
) -> None:
    """Carries on from `checkpoint` if the main process finds it, and removes it at the end."""
    settings, encoder = classifier.settings, classifier.encoder
    devices = accelerator()
    encoder.tuned = True
    _freeze(encoder.network, round(settings.frozen_layers * encoder.depth))
    objective = _Objective(classifier).to(devices.device)
    width = max(len(row.ids) for row in rows) if settings.padding == "dataset" else 0
    # Thousands of light pairs would take most of the time, so an epoch draws a few heavier ones.
    heavier = targets.weight.maximum(targets.stripped * settings.added_weight)
    chances, targets = (targets.weight / heavier).tolist(), targets._replace(weight=heavier)
    epochs = [_draw(rows, chances, settings, epoch) for epoch in range(settings.epochs)]

    weights = [weight for weight in objective.parameters() if weight.requires_grad]
    optimiser = torch.optim.Adam(weights, settings.learning_rate, fused=True)
    schedule = scheduler(settings, optimiser, steps=sum(len(batches) for _, batches in epochs))
    state = Checkpoint(checkpoint, devices, objective, optimiser, schedule)
    state.restore()
    replica = devices.prepare(objective)
    shown = track if devices.is_main_process else silent

    for epoch in range(len(state.dev_scores), settings.epochs):
        if settings.patience and state.epochs_since_best >= settings.patience:
            break
        seed, batches = epochs[epoch]
        torch.manual_seed(seed + devices.process_index)
        replica.train()
        for batch in shown(batches, f"Epoch {epoch + 1} of {settings.epochs}"):
            # Every process must take part in every step, with a weightless row if it has no other.
            share = batch[devices.process_index :: devices.num_processes]
            inputs = encoder.tokenise.batch([rows[i] for i in share or batch[:1]], width)
            loss = replica(
                inputs.to(devices.device), targets.rows(share or batch[:1], devices.device)
            )
            devices.backward(loss * bool(share) * devices.num_processes / len(batch))
            if settings.architecture != "costa":
                nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

        # Machines round differently, and must not disagree on when to stop.
        state.dev_scores.append(from_main_process(float(dev_score())))
        if settings.patience and state.epochs_since_best == 0:
            state.best = state.weights()
        state.save()

    objective.load_state_dict(state.best, strict=False)
    classifier.head.cpu()
    state.remove()


def accelerator() -> Accelerator:
    # The pooler of BERT-like encoders is loaded but never read.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True)
    return Accelerator(cpu=pretrained.device().type == "cpu", kwargs_handlers=[unused])


def scheduler(settings: Settings, optimiser: Optimizer, steps: int) -> lr_scheduler.LRScheduler:
    half = math.ceil(steps / 2)
    schedules: dict[str, Callable[[], lr_scheduler.LRScheduler]] = {
        "constant": lambda: get_constant_schedule(optimiser),
        "warmup-decay": lambda: get_linear_schedule_with_warmup(optimiser, steps // 10, steps),
        "linear-half": lambda: lr_scheduler.LinearLR(optimiser, 1.0, 0.5, total_iters=half),
        "cosine-restarts": lambda: lr_scheduler.CosineAnnealingWarmRestarts(
            optimiser, half, eta_min=settings.learning_rate / 2
        ),
    }
    return schedules[settings.schedule]()


def _draw(
    rows: Sequence[Tokens], chances: Sequence[float], settings: Settings, epoch: int
) -> tuple[int, list[list[int]]]:
    """An epoch's seed for dropout and its batches, which no earlier epoch affects."""
    rng = random.Random(f"{settings.seed}/{epoch}")
    seed = rng.getrandbits(32)
    drawn = {i: row for i, row in enumerate(rows) if rng.random() < chances[i]}
    bucket = BUCKET if settings.padding == "batch" else 1
    return seed, shuffled(drawn, settings.batch_size, rng, bucket)


def _freeze(network: nn.Module, layers: int) -> None:
    """Hold the embeddings and the first `layers` layers still, if `layers` is not zero."""
    for name, weight in network.named_parameters():
        number = re.search(r"\blayers?\.(\d+)\.", name)
        below = int(number[1]) < layers if number else "embeddings" in name
        weight.requires_grad_(not (layers and below))
