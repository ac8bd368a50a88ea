"""Many models at once, for a table rather than for keeping."""

__all__ = ["grids", "simulation"]
