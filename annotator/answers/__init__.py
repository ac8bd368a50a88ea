"""What people say about pairs: labels and rulings."""

__all__ = [
    "adjudication",
    "boundaries",
    "exclusion",
    "export",
    "importing",
    "keys",
    "labels",
    "outside",
    "search",
    "unrelated",
]
