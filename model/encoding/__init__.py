"""From a pair of arguments to a vector, through a pretrained transformer."""

__all__ = ["backend", "encoder", "pretrained", "projection", "store", "tokeniser"]
