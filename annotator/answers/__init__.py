"""What people say about pairs: labels and rulings."""

__all__ = [
    "adjudication",
    "exclusion",
    "export",
    "importing",
    "keys",
    "labels",
    "outside",
    "unrelated",
]
