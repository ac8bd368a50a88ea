"""All the natural pairs of a text, skimmed and kept, for every later model to choose from.

A scan is some Parquet files in the workspace's cache. Each is named for its content and written
whole, so a scan that was stopped goes on from where it was.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from augment.annotator.queue import batches
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation, digest
from augment.extraction.workers import cluster
from augment.model.settings import Settings
from augment.model.skimming import Rows, Sketches, Skimmer
from augment.workspace import Workspace, records

PART = 2048
"""How many pairs a file holds."""
Task = tuple[Path, list[Relation]]


class _Kept(msgspec.Struct):
    files: list[str]


class Scan:
    def __init__(self, files: Sequence[Path]) -> None:
        self.files = files
        self.ids: list[str] = []
        self.documents: list[str] = []
        parts = []
        for file in files:
            table = _read(file, "id", "document", "sketch")
            self.ids += table["id"].to_pylist()
            self.documents += table["document"].to_pylist()
            flat = np.frombuffer(b"".join(table["sketch"].to_pylist()), np.uint8)
            parts.append(flat.reshape(len(table), -1))
        self.sketches: Sketches = np.vstack(parts)
        self._starts = np.cumsum([0, *map(len, parts)])

    def pairs(self, rows: Rows) -> list[Relation]:
        """`rows` are in ascending order."""
        parts = np.split(rows, rows.searchsorted(self._starts[1:-1]))
        return [
            msgspec.json.decode(content, type=Relation)
            for file, start, part in zip(self.files, self._starts, parts, strict=False)
            if len(part)
            for content in _read(file, "pair")["pair"].take(part - start).to_pylist()
        ]


def skim(
    workspace: Workspace, model: Settings, pairs: Iterable[Relation], scheduler: str | None = None
) -> list[Path]:
    """Skim, for a model with those settings, the pairs that no earlier scan has."""
    skimmer = Skimmer.serving(model)
    files: list[Path] = []

    def tasks(waiting: Iterator[Relation]) -> Iterator[Task]:
        while part := list(islice(waiting, PART)):
            name = digest(skimmer.identity, jsonl.fingerprint(part))
            files.append(file := _folder(workspace) / f"{name}.parquet")
            if not _is_whole(file):
                yield file, part

    work, to_do = _Work(skimmer), tasks(iter(pairs))
    for file, table in cluster.results(work, to_do, scheduler) if scheduler else map(work, to_do):
        with staged(file) as draft:
            parquet.write_table(
                table, draft, compression="zstd", use_dictionary=False, write_page_checksum=True
            )
    return files


def keep(workspace: Workspace, scan: Scan, batch: str) -> None:
    """Pairs that are chosen from it later will join `batch`, and be withdrawn with it."""
    with workspace.reading() as session:
        record = _folder(workspace) / f"{batches.mark(session, batch)}.json"
    records.save(_Kept([file.name for file in scan.files]), record)


def kept(workspace: Workspace) -> Iterator[tuple[str, Scan]]:
    """Each batch that is in use, with as much of its scan as the cache still has whole."""
    with workspace.reading() as session:
        in_use = [batch.name for batch in batches.listed(session) if not batch.withdrawn]
        marks = {batch: batches.mark(session, batch) for batch in in_use}
    owners: dict[str, str] = {}
    for batch, mark in marks.items():
        with suppress(UserError):
            record = records.load(_folder(workspace) / f"{mark}.json", _Kept)
            owners |= dict.fromkeys(record.files, batch)
    files = defaultdict(list)
    for name, batch in owners.items():
        if _is_whole(file := _folder(workspace) / name):
            files[batch].append(file)
    return ((batch, Scan(own)) for batch, own in files.items())


@dataclass(frozen=True)
class _Work:
    skimmer: Skimmer

    def __call__(self, task: Task) -> tuple[Path, pa.Table]:
        file, pairs = task
        columns = {
            "id": [pair.id for pair in pairs],
            "document": [pair.document for pair in pairs],
            "sketch": list(map(bytes, self.skimmer(pairs))),
            "pair": list(map(msgspec.json.encode, pairs)),
        }
        return file, pa.table(columns)


def _folder(workspace: Workspace) -> Path:
    return workspace.cache / "scans"


def _is_whole(file: Path) -> bool:
    with suppress(OSError, pa.ArrowException):
        return bool(parquet.ParquetFile(file, page_checksum_verification=True).read())
    return False


def _read(file: Path, *columns: str) -> pa.Table:
    return parquet.ParquetFile(file).read(list(columns))
