"""From a pair of arguments to a vector, through a pretrained transformer."""

__all__ = ["encoder", "inputs", "pretrained"]
