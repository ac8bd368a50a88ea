"""A labelled pool stands in for the annotators, through the real commands."""

import csv
import json
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

AUGMENT = Path(sys.executable).with_name("augment")


class Project:
    """A workspace, driven from the command line."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __call__(self, *arguments: object) -> None:
        """Run a command, showing it and what it prints."""
        words = list(map(str, arguments))
        print(f"\n$ augment {shlex.join(words)}", flush=True)
        if subprocess.run([AUGMENT, "-w", self.folder, *words]).returncode:
            sys.exit(1)


class Pool:
    """The model-labelled TED pairs in `DATA/ted-labels`."""

    def __init__(self, data: Path, project: Project) -> None:
        self.data, self.project, self.given = data, project, set()
        self.labels = defaultdict(list)
        with (data / "ted-labels/labels.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                self.labels[row["item"]].append((row["annotator"], row["label"]))

    def set_up(self) -> None:
        """Queue the pool, label its dev talks, and make a model of GDTB the current one.

        The starter has learnt the pool's labels, so it could show no gain from them.
        """
        gdtb, pool = self.data / "gdtb", self.data / "ted-labels/pairs.jsonl"
        splits = gdtb / "splits.md"
        self.project("import", "--source", "pdtb", gdtb, "--name", "gdtb", "--splits", splits)
        self.project("extract", "--source", "pairs", pool)
        self.give([pair["id"] for pair in _lines(pool) if pair["split"] == "dev"])
        self.project("train", "--corpus", "gdtb", "--name", "first")
        self.project("rank", "first")

    def label_next(self, count: int) -> None:
        """Label the pairs that would be served next."""
        self.project("rank", "--output", file := self.project.folder / "queue.jsonl")
        self.give([pair["id"] for pair in _lines(file) if pair["id"] not in self.given][:count])

    def give(self, keys: list[str]) -> None:
        self.given.update(keys)
        rows = [(key, *vote) for key in keys for vote in self.labels[key]]
        with (table := self.project.folder / "labels.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("item", "annotator", "label"), *rows])
        self.project("labels", "import", table, "--model")


def _lines(file: Path) -> list[dict]:
    return list(map(json.loads, file.read_text(encoding="utf-8").splitlines()))
