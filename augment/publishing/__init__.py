"""What leaves the workspace: exports and their cards."""

__all__ = ["cards", "exporting"]
