"""From an encoder's vector to sense probabilities at three levels: one algorithm a module."""

__all__ = ["base", "cai", "costa", "tree", "verbal"]
