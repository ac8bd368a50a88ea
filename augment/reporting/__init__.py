"""The report, and the plots that commands draw."""

__all__ = ["page", "plots"]
