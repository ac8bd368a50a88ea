"""Encoder output kept on disk, so that a pair is encoded once however often it is trained on."""

import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar

import torch
from torch import Tensor

from augment.discourse.errors import UserError

T = TypeVar("T")
DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class VectorCache:
    """Vectors by key, at half precision. Every `put` is kept, so interrupted work resumes."""

    def __init__(self, path: Path | None) -> None:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._path = path
        self._db: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def get(self, keys: Sequence[str]) -> dict[str, Tensor]:
        return self._use(
            lambda db: {
                key: torch.frombuffer(bytearray(data), dtype=torch.half)
                for key in keys
                for (data,) in db.execute("SELECT data FROM vectors WHERE key = ?", [key])
            }
        )

    def put(self, vectors: dict[str, Tensor]) -> dict[str, Tensor]:
        if rows := [(key, vector.numpy().tobytes()) for key, vector in vectors.items()]:
            self._use(lambda db: db.executemany("REPLACE INTO vectors VALUES (?, ?)", rows))
        return vectors

    def _use(self, work: Callable[[sqlite3.Connection], T], *, renew: bool = True) -> T:
        """Do `work` in a transaction. A damaged file is replaced with an empty one."""
        try:
            if not self._db:
                self._db = sqlite3.connect(self._path or ":memory:", timeout=60)
                self._db.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)"
                )
            with self._db:
                return work(self._db)
        except sqlite3.DatabaseError as error:
            if not (renew and self._path and error.sqlite_errorname.startswith(DAMAGED)):
                raise UserError(
                    f"The cache {self._path} could not be used ({error}). Check that its folder "
                    "is writable and has room, or delete the file."
                ) from None
            self.close()
            self._path.unlink(missing_ok=True)
            return self._use(work, renew=False)
