"""A labelled pool stands in for the annotators, through the real commands."""

import csv
import json
import random
import shlex
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

AUGMENT = Path(sys.executable).with_name("augment")


class Project:
    """A workspace, driven from the command line."""

    def __init__(self, folder: Path, *, quiet: bool = False) -> None:
        self.folder, self.quiet = folder, quiet

    def __call__(self, *arguments: object) -> dict:
        """Show the command and what it prints, or if quiet return its JSON."""
        words = list(map(str, arguments))
        command = [AUGMENT, "-w", self.folder, *words]
        if self.quiet:
            return json.loads(subprocess.check_output([*command, "--json"]))
        print(f"\n$ augment {shlex.join(words)}", flush=True)
        if subprocess.run(command).returncode:
            sys.exit(1)
        return {}


class Pool:
    """The model-labelled TED pairs in `DATA/ted-labels`."""

    def __init__(self, data: Path, project: Project, seed: int = 0) -> None:
        """Lots are drawn by id, so each seed gives the pairs other ids."""
        self.data, self.project, self.given = data, project, set()
        lines = (data / "ted-labels/pairs.jsonl").read_text(encoding="utf-8").splitlines()
        self.pairs = {pair["id"]: pair for pair in map(json.loads, lines)}
        self.pairs = {f"{seed}-{k}": p | {"id": f"{seed}-{k}"} for k, p in self.pairs.items()}
        self.labels = defaultdict(list)
        with (data / "ted-labels/labels.csv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file):
                self.labels[f"{seed}-{row['item']}"].append((row["annotator"], row["label"]))

    def set_up(self) -> None:
        """Import GDTB, queue the pool, label its dev talks, and train a first model."""
        gdtb, file = self.data / "gdtb", self.project.folder / "pool.jsonl"
        splits = gdtb / "splits.md"
        self.project("import", "--source", "pdtb", gdtb, "--name", "gdtb", "--splits", splits)
        file.write_text("".join(json.dumps(pair) + "\n" for pair in self.pairs.values()))
        self.project("extract", "--source", "pairs", file)
        self.give([key for key, pair in self.pairs.items() if pair["split"] == "dev"])
        self.project("train", "--corpus", "gdtb")

    def label_next(self, count: int, shuffle: random.Random | None = None) -> None:
        """Label the pairs that would be served next."""
        self.project("rank", "--output", file := self.project.folder / "queue.jsonl")
        keys = (json.loads(line)["id"] for line in file.read_text(encoding="utf-8").splitlines())
        self.give([key for key in keys if key not in self.given][:count], shuffle)

    def give(self, keys: list[str], shuffle: random.Random | None = None) -> None:
        self.given.update(keys)
        sources = shuffle.sample(keys, len(keys)) if shuffle else keys
        rows = [(k, *vote) for k, s in zip(keys, sources, strict=True) for vote in self.labels[s]]
        with (table := self.project.folder / "labels.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("item", "annotator", "label"), *rows])
        self.project("labels", "import", table, "--model")
