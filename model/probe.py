"""Fitting a head on fixed vectors. The problem is convex, so no seed is involved."""

from collections.abc import Callable, Sequence

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn
from torch.nn import functional as F

from model.heads import Targets, TreeHead

ITERATIONS = 60


def fit(head: TreeHead, vectors: Tensor, targets: Targets) -> None:
    natural = targets.stripped == 0
    counts = targets.level2[natural].sum(0) + 0.5
    head.log_prior.copy_((counts / counts.sum()).log())
    head.mean.copy_(vectors[natural].mean(0))
    head.spread.copy_(vectors[natural].std(0, correction=0) + 1e-2)
    inputs = head.standardise(vectors)
    # The penalty that suits thousands of pairs would flatten a model of a few dozen.
    total = targets.weight.sum()
    l2 = head.settings.l2 * min(1.0, float(total / 3000) ** 0.5)

    def objective(losses: Tensor, layer: nn.Linear, drift: Tensor) -> Tensor:
        penalty = l2 * layer.weight.square().sum() + drift.square().sum()
        return (losses @ targets.weight + penalty) / total

    # Biases are held near the smoothed priors, so that a sense with no example keeps a finite one.
    head.sense.bias.data.copy_(head.log_prior)
    _minimise(
        [*head.sense.parameters(), head.stripped_bias],
        lambda: objective(
            head.sense_loss(inputs, targets), head.sense, (head.sense.bias - head.log_prior) / 2
        ),
    )
    _minimise(
        list(head.direction.parameters()),
        lambda: objective(
            head.direction_loss(inputs, targets), head.direction, head.direction.bias / 2
        ),
    )


@torch.no_grad()
def calibrate(head: TreeHead, vectors: Tensor, targets: Targets) -> None:
    """Temperature scaling (Guo et al., 2017) on held-out pairs."""
    logits = head.sense(head.standardise(vectors))
    best = minimize_scalar(
        lambda temperature: float(F.cross_entropy(logits / temperature, targets.level2)),
        bounds=(0.5, 5),
    )
    head.temperature.fill_(best.x)


def _minimise(parameters: Sequence[Tensor], objective: Callable[[], Tensor]) -> None:
    optimiser = torch.optim.LBFGS(
        parameters, max_iter=ITERATIONS, history_size=10, line_search_fn="strong_wolfe"
    )

    def step() -> Tensor:
        optimiser.zero_grad()
        loss = objective()
        loss.backward()
        return loss

    optimiser.step(step)
