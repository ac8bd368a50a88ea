"""From the files that people have to documents and their sentences."""

__all__ = ["documents", "format1", "format2", "minable", "sentences", "sources"]
