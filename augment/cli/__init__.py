"""The `augment` command. Typer and Rich are used nowhere else."""

__all__ = ["app"]
