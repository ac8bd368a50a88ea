"""Fitting a head on a frozen encoder, on NumPy, or fine-tuning the two together, on torch."""

__all__ = ["examples", "features", "logistic", "probe", "trainer"]
