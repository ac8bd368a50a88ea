"""A language model as an annotator, through an OpenAI-compatible server."""

__all__ = ["asking", "chat"]
