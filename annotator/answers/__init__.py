"""What people say about pairs: labels and rulings."""

__all__ = [
    "adjudication",
    "boundaries",
    "exclusion",
    "export",
    "imported",
    "importing",
    "keys",
    "labels",
    "search",
    "unrelated",
]
