"""Gold corpora: fetching them, importing them and reading them back."""

__all__ = ["corpora", "fetching"]
