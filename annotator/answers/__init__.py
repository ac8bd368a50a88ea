"""What people say about pairs: labels and rulings."""

__all__ = ["adjudication", "exclusion", "export", "keys", "labels"]
