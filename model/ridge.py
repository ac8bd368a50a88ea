"""Ridge regression, which can say how it would do on each row without having seen it."""

import torch
from torch import Tensor


def fitted(
    gram: Tensor, moments: Tensor, penalty: float, inputs: Tensor, outputs: Tensor
) -> tuple[Tensor, Tensor]:
    """The weights, and the error on each of some rows when it is left out.

    `gram` and `moments` are the inputs' products with themselves and with the outputs, over all
    the rows that teach. They include the given ones, each with a weight of one.
    """
    inverse = (gram + penalty * torch.eye(len(gram))).inverse()
    weights, leverage = inverse @ moments, (inputs @ inverse * inputs).sum(1, keepdim=True)
    return weights, (outputs - inputs @ weights) / (1 - leverage)
