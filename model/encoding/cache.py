"""Encoder output kept on disk, so that a pair is encoded once however often it is trained on."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import torch
from torch import Tensor


class VectorCache:
    """Vectors by key, at half precision. Every `put` is kept, so interrupted work resumes."""

    def __init__(self, path: Path | None) -> None:
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(path or ":memory:", timeout=60)
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, data BLOB)")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._db.close()

    def get(self, keys: Iterable[str]) -> dict[str, Tensor]:
        return {
            key: torch.frombuffer(bytearray(data), dtype=torch.half).float()
            for key in keys
            for (data,) in self._db.execute("SELECT data FROM vectors WHERE key = ?", [key])
        }

    def put(self, keys: Sequence[str], vectors: Tensor) -> dict[str, Tensor]:
        """Returns the vectors as stored, so that a first run and a later one see the same."""
        rows = zip(keys, (row.numpy().tobytes() for row in vectors.half()), strict=True)
        with self._db:
            self._db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
        return self.get(keys)
