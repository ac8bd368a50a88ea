"""Fitting a head on fixed vectors. The problem is convex, so no seed is involved."""

from collections.abc import Callable
from functools import partial

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor, nn
from torch.nn import functional as F

from augment.model.encoding import pretrained
from augment.model.heads.base import Targets
from augment.model.heads.tree import BLOCK, TreeHead, sense_loss
from augment.model.settings import Settings

CURVATURE = 30
"""Roughly what one example of a class adds to the loss's curvature along that class's weights."""


@pretrained.on_one_core()
def fit(head: TreeHead, vectors: Tensor, targets: Targets, *, directions: bool = True) -> None:
    """Without `directions`, level 3 stays even, which halves the work."""
    natural = targets.stripped == 0
    counts = (targets.level2 * targets.weight[:, None])[natural].sum(0) + 0.5
    head.log_prior.copy_((counts / counts.sum()).log())
    head.measure(vectors[natural])
    solve = partial(_solve, head.settings, _inputs(head, vectors), targets.weight)

    # Biases are held near the smoothed priors, so that a sense with no example keeps a finite one.
    def of_senses(logits: Tensor, stripped_bias: Tensor) -> Tensor:
        return sense_loss(logits + head.log_prior, stripped_bias, targets) @ targets.weight

    def of_directions(logits: Tensor, _: Tensor) -> Tensor:
        return head.direction_loss(logits, targets) @ targets.weight

    head.stripped_bias.data = solve(head.sense, counts, of_senses)
    head.sense.bias.data += head.log_prior
    if directions:
        solve(head.direction, targets.level3.sum(0) / 2, of_directions)


@pretrained.on_one_core()
def fit_no_relation(
    head: TreeHead, vectors: Tensor, unrelated: Tensor, weight: Tensor, apart: Tensor
) -> None:
    """`unrelated` is each row's label. The rows that are `apart` have a base rate of their own."""
    with torch.no_grad():
        rivals = torch.cat([head.sense_logits(rows).logsumexp(1) for rows in vectors.split(BLOCK)])
    solve = partial(_solve, head.settings, _inputs(head, vectors), weight)

    def loss(logits: Tensor, bias: Tensor) -> Tensor:
        odds = logits[:, 0] - rivals + apart * bias
        return F.binary_cross_entropy_with_logits(odds, unrelated, weight, reduction="sum")

    solve(head.unrelated, (unrelated @ weight)[None], loss)
    head.knows_no_relation.fill_(True)


@torch.no_grad()
def calibrate(head: TreeHead, vectors: Tensor, targets: Targets) -> None:
    """Temperature scaling (Guo et al., 2017) on held-out pairs."""
    logits = head.sense_logits(vectors)
    best = minimize_scalar(
        lambda temperature: float(F.cross_entropy(logits / temperature, targets.level2)),
        bounds=(0.5, 5),
    )
    head.temperature.fill_(best.x)


def _inputs(head: TreeHead, vectors: Tensor) -> Tensor:
    """A fit's time goes into reading these from memory, so bfloat16 makes it twice as fast."""
    halved = pretrained.uses_bfloat16(head.settings, vectors.device)
    inputs = torch.empty(len(vectors), len(head.mean), dtype=torch.bfloat16 if halved else None)
    for block, rows in zip(inputs.split(BLOCK), vectors.split(BLOCK), strict=True):
        block.copy_(head.standardise(rows))
    return inputs


def _solve(
    settings: Settings,
    inputs: Tensor,
    row_weights: Tensor,
    layer: nn.Linear,
    counts: Tensor,
    loss: Callable[[Tensor, Tensor], Tensor],
) -> Tensor:
    """Set `layer` to minimise `loss` of its logits and of a free bias, which is returned.

    Common classes curve the loss far more than rare ones. Each class is searched in units of its
    own curvature, without which L-BFGS needs several times the steps.
    """
    # The penalty that suits thousands of pairs would flatten a model of a few dozen.
    l2 = settings.l2 * min(1.0, float(row_weights.sum() / 3000) ** 0.5)
    weight_unit = (2 * l2 + CURVATURE * counts[:, None]).rsqrt()
    bias_unit: Tensor = ((1 + counts) / 2).rsqrt()
    weight = torch.zeros_like(layer.weight, requires_grad=True)
    biases = torch.zeros(2, len(counts), requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weight, biases],
        max_iter=settings.iterations,
        history_size=10,
        line_search_fn="strong_wolfe",
    )

    def step() -> Tensor:
        optimiser.zero_grad()
        scaled, (bias, free) = weight * weight_unit, biases * bias_unit
        penalty = l2 * scaled.square().sum() + bias.square().sum() / 4
        total: Tensor = loss((scaled.to(inputs.dtype) @ inputs.T).T + bias, free) + penalty
        total.backward()
        return total

    optimiser.step(step)
    layer.weight.data = weight.detach() * weight_unit
    layer.bias.data = biases.detach()[0] * bias_unit
    return biases.detach()[1] * bias_unit
