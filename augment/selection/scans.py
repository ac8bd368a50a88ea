"""All the natural pairs of a text, skimmed and kept, for every later model to choose from.

A scan is some Parquet files in the workspace's cache. Each is named for its content and written
whole, so a scan that was stopped goes on from where it was.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
from pyarrow import parquet

from augment.annotator.queue import batches
from augment.discourse import parallel
from augment.discourse.atomic import atomic_write
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation, digest, draw
from augment.model.settings import Settings
from augment.model.skimming import Rows, Sketches, Skimmer
from augment.workspace import Workspace, records

PART = 2048
"""About how many pairs a file holds."""
Task = tuple[Path, list[Relation]]


class _Kept(msgspec.Struct):
    files: list[str]


class Scan:
    def __init__(self, files: Iterable[Path]) -> None:
        """A file that is damaged or gone is passed over."""
        self.files: list[Path] = []
        self.ids: list[str] = []
        self.documents: list[str] = []
        self._sketches: list[Sketches] = []
        for file in files:
            if table := _whole(file):
                self.files.append(file)
                self.ids += table["id"].to_pylist()
                self.documents += table["document"].to_pylist()
                flat = np.frombuffer(b"".join(table["sketch"].to_pylist()), np.uint8)
                self._sketches.append(flat.reshape(len(table), -1))
        self._starts = np.cumsum([0, *map(len, self._sketches)])

    def sketches(self, rows: Rows) -> Sketches:
        return np.vstack([self._sketches[number][own] for number, own in self._by_file(rows)])

    def pairs(self, rows: Rows) -> list[Relation]:
        """Their text is most of a scan, so it stays on disk until it is asked for."""
        return [
            msgspec.json.decode(content, type=Relation)
            for number, own in self._by_file(rows)
            for table in [parquet.ParquetFile(self.files[number]).read(["pair"])]
            for content in table["pair"].take(own).to_pylist()
        ]

    def _by_file(self, rows: Rows) -> Iterator[tuple[int, Rows]]:
        """`rows` are in ascending order."""
        parts = enumerate(np.split(rows, rows.searchsorted(self._starts[1:-1])))
        return ((number, part - self._starts[number]) for number, part in parts if len(part))


def skim(
    workspace: Workspace, model: Settings, pairs: Iterable[Relation], scheduler: str | None = None
) -> list[Path]:
    """Skim, for a model with those settings, the pairs that no earlier scan has."""
    skimmer = Skimmer.serving(model)
    files: list[Path] = []

    def tasks() -> Iterator[Task]:
        for part in _parts(pairs):
            name = digest(skimmer.identity, jsonl.fingerprint(part))
            files.append(file := _folder(workspace) / f"{name}.parquet")
            if not _whole(file):
                yield file, part

    work, to_do = _Work(skimmer), tasks()
    for file, table in (
        parallel.on_cluster(work, to_do, scheduler) if scheduler else map(work, to_do)
    ):
        with atomic_write(file) as draft:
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
        files[batch].append(_folder(workspace) / name)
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


def _parts(pairs: Iterable[Relation]) -> Iterator[list[Relation]]:
    """Cut where the pairs themselves say, so that new text changes only the parts that it is in."""
    part = []
    for pair in pairs:
        part.append(pair)
        if len(part) == 2 * PART or (2 * len(part) > PART and draw(pair.id, "part") * PART < 2):
            yield part
            part = []
    if part:
        yield part


def _whole(file: Path) -> pa.Table | None:
    with suppress(OSError, pa.ArrowException):
        return parquet.ParquetFile(file, page_checksum_verification=True).read()
    return None
