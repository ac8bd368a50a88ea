"""Choosing what people label: mining, quotas, the leakage guard and the queue's order."""

__all__ = [
    "enqueueing",
    "extracting",
    "known",
    "leakage",
    "mining",
    "naming",
    "options",
    "ordering",
    "quotas",
    "reserving",
    "scan",
    "suggestions",
    "texts",
    "yields",
]
