"""The whole loop, with no people: `python demo/run.py [DATA]`.

The sample beside this file was written and labelled by a language model. It shows how the tool
works and is far too small to measure anything. DATA is a folder that holds `gdtb/` and the
model-labelled pool `ted-labels/`, whose labels are replayed.
"""

import csv
import random
import shlex
import sys
from itertools import count
from pathlib import Path

from replay import AUGMENT, Pool, Project

from augment import Workspace, rank

SAMPLE = Path(__file__).parent
SLIPS = 0.1


def main(data: Path | None) -> None:
    # Always a new folder: an earlier one may hold labels that somebody gave by hand.
    folder = next(path for n in count(1) if not (path := Path(f"demo-workspace/{n}")).exists())
    augment = Project(folder)
    if data:
        replay(augment, data)
    else:
        simulate(augment)
    augment("user", "add", "you", "--role", "admin")
    print("\nNo person gave any of those labels. To label the remaining pairs yourself, run")
    print(f"\n    {shlex.quote(str(AUGMENT))} -w {folder} serve\n")
    print("and sign in at http://127.0.0.1:8000/ as 'you', with the password above.")
    augment("report")


def replay(augment: Project, data: Path) -> None:
    print("A language model's labels on 600 TED pairs are replayed, in the order served.")
    pool = Pool(data, augment)
    pool.set_up()
    for _ in range(2):
        pool.label_next(300)
        augment("retrain", "--corpus", "gdtb")


def simulate(augment: Project) -> None:
    print("The sample is model-written and model-labelled, and too small for a verdict.")
    augment("import", "--source", "jsonl", SAMPLE / "corpus.jsonl", "--name", "sample")
    augment("extract", "--source", "ted", SAMPLE / "talks")
    print(f"\nTwo simulated annotators give each connective's sense, with {SLIPS:.0%} slips.")
    workspace, rng = Workspace(augment.folder), random.Random(0)
    rows = [
        (
            pair.id,
            name,
            rng.choice(workspace.label_set.level2) if slips else pair.main_sense,
            "simulated",
        )
        for pair, _ in rank(workspace)
        if pair.stripped
        for name in ("simulated-1", "simulated-2")
        for slips in [rng.random() < SLIPS]
    ]
    with (table := augment.folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("item", "annotator", "label", "origin"), *rows])
    augment("labels", "import", table)
    augment("retrain")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
