"""Doing many tasks at once, here or on a cluster, with the results in the order of the tasks."""

__all__ = ["cluster", "cores"]
