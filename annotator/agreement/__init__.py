"""Agreement figures. All take one long table with the columns `item`, `annotator` and `label`."""

__all__ = ["alpha", "estimate", "models", "reliability", "sheets", "sources", "summary"]
