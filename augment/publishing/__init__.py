"""What leaves the workspace: exports, and folders for the Hugging Face hub."""

__all__ = ["cards", "exporting", "hub", "rehydrating"]
