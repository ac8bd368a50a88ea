"""The lexicon of connectives, and how freely each can be left out."""

__all__ = ["lexicon", "omissibility"]
