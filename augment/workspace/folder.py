"""The folder that holds a project's corpora, labels and models."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from augment.discourse import senses
from augment.discourse.atomic import atomic_write, clear_abandoned
from augment.discourse.errors import UserError, unknown
from augment.discourse.files import read_text
from augment.workspace import config

if TYPE_CHECKING:
    from sqlalchemy.orm import Session

    from augment.annotator.store.database import Database


@dataclass(frozen=True)
class Catalogue:
    """A folder of named things of one kind, each a folder that appears whole or not at all."""

    path: Path
    kind: str
    how_to_add: str

    def names(self) -> list[str]:
        return sorted(entry.name for entry in self.path.glob("[!.]*") if entry.is_dir())

    def find(self, name: str) -> Path:
        if name not in self.names():
            raise unknown(self.kind, name, self.names(), f"Make one with `{self.how_to_add}`.")
        return self.path / name

    def new(self, name: str) -> Path:
        """Where a thing of this name would go. Nothing is created."""
        if not re.fullmatch(r"\w[\w.+-]{0,99}", name):
            raise UserError(
                f"{name!r} cannot name a {self.kind}. Use up to 100 letters, digits, '.', '-' "
                "and '_', starting with a letter or digit."
            )
        if (self.path / name).exists():
            raise UserError(f"There is already a {self.kind} named {name!r}. Pick another --name.")
        return self.path / name


class Workspace:
    """Paths and settings. Nothing is written until a command has something to keep.

    Args:
        path: The folder, which need not exist yet. By default it is `AUGMENT_WORKSPACE`, or
            else `workspace` in the current folder.

    Returns:
        The workspace that the other functions take as their first argument.

    Example:
        >>> workspace = Workspace("talks")
        >>> workspace.runs.names()
        []
    """

    def __init__(self, path: str | Path | None = None) -> None:
        self.path = Path(path or os.environ.get("AUGMENT_WORKSPACE") or "workspace")
        if self.path.is_file():
            raise UserError(f"{self.path} is a file. A workspace is a folder: name one with -w.")
        self.settings_file = self.path / "augment.toml"
        self.lexicon_file = self.path / "connectives.csv"
        self.database_file = self.path / "augment.db"
        self.report = self.path / "report.html"
        self.data = self.path / "data"
        self.cache = self.path / "cache"
        self.corpora = Catalogue(self.path / "corpora", "corpus", "augment import")
        self.datasets = Catalogue(self.path / "datasets", "dataset", "augment curate")
        self.runs = Catalogue(self.path / "runs", "run", "augment train")

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.settings_file)

    @property
    def label_set(self) -> senses.LabelSet:
        return senses.label_set(self.config.label_set)

    @property
    def current_run(self) -> str | None:
        """The model that ranks the queue, unless its run has been deleted."""
        pointer = self.path / "current-run"
        name = read_text(pointer).strip() if pointer.exists() else None
        return name if name in self.runs.names() else None

    @current_run.setter
    def current_run(self, name: str) -> None:
        with atomic_write(self.path / "current-run") as draft:
            draft.write_text(f"{name}\n", encoding="utf-8")

    def clear_abandoned_writes(self) -> None:
        """Remove what killed commands left half written."""
        catalogues = (self.corpora.path, self.datasets.path, self.runs.path)
        for folder in (self.path, self.data, self.cache, *catalogues):
            clear_abandoned(folder)

    @property
    def database_url(self) -> str:
        from augment.annotator.store import sqlite

        return self._named_database or sqlite.url(self.path.resolve() / self.database_file.name)

    @property
    def _named_database(self) -> str | None:
        return os.environ.get("AUGMENT_DATABASE_URL") or self.config.database_url

    def database(self, *, create: bool = True) -> "Database":
        from augment.annotator.store import misplaced
        from augment.annotator.store.database import Database  # `--help` does not wait for it.

        if not self._named_database:
            misplaced.recover(self.path.resolve() / self.database_file.name)
        return Database(self.database_url, create=create)

    @contextmanager
    def reading(self) -> Iterator["Session"]:
        """A snapshot of the labels. Without a database it is empty, and none is made."""
        with closing(self.database(create=False)) as database, database.reading() as session:
            yield session

    @contextmanager
    def writing(self) -> Iterator["Session"]:
        """A transaction on the labels."""
        with closing(self.database()) as database, database.writing() as session:
            yield session
