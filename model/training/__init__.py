"""Fitting a head on a frozen encoder, or fine-tuning the two together."""

__all__ = ["features", "trainer"]
