"""The report, and the plots that commands draw."""

__all__ = ["figures", "page", "plots"]
