"""From an encoder's vector to sense probabilities at three levels, on NumPy: one head a module."""

__all__ = ["base", "cai", "costa", "tree"]
