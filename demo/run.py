"""The whole loop, with simulated annotators: `python demo/run.py [DATA]`.

The sample beside this file was written and labelled by a language model. It shows how the tool
works and is far too small to measure anything. DATA is a folder that holds `gdtb/` and
`ted/transcripts.csv`.
"""

import random
import shlex
import subprocess
import sys
from itertools import count
from pathlib import Path

from sqlalchemy import select

from augment.annotator.answers import labels
from augment.annotator.queue import leases
from augment.annotator.store import people
from augment.annotator.store.tables import Pair
from augment.discourse import senses
from augment.selection import quotas
from augment.workspace import Workspace

SAMPLE = Path(__file__).parent
AUGMENT = Path(sys.executable).with_name("augment")
SLIPS = 0.1
LEFT_FOR_YOU = 8


def main(data: Path | None) -> None:
    # Always a new folder: an earlier one may hold labels that somebody gave by hand.
    folder = next(path for n in count(1) if not (path := Path(f"demo-workspace/{n}")).exists())

    def augment(*arguments: object) -> None:
        words = list(map(str, arguments))
        print(f"\n$ augment {shlex.join(words)}", flush=True)
        if subprocess.run([AUGMENT, "-w", folder, *words]).returncode:
            sys.exit(1)

    if data:
        corpus, gdtb = "gdtb", data / "gdtb"
        augment(
            "import", "--source", "pdtb", gdtb, "--name", corpus, "--splits", gdtb / "splits.md"
        )
        augment("extract", "--source", "ted", data / "ted" / "transcripts.csv")
        augment("extract", "--source", "pdtb", gdtb)
        answers = "GDTB's own senses for its pairs"
    else:
        print("The sample is model-written and model-labelled, and too small to measure anything.")
        corpus, answers = "sample", "each connective's usual sense"
        augment("import", "--source", "jsonl", SAMPLE / "corpus.jsonl", "--name", corpus)
        augment("extract", "--source", "ted", SAMPLE / "talks")
    print(f"\nTwo simulated annotators replay {answers}, with {SLIPS:.0%} random slips.")
    simulate(Workspace(folder), replay=bool(data))
    augment("agreement")
    augment("retrain", "--corpus", corpus)
    augment("report")
    augment("user", "add", "you", "--role", "admin")
    print("\nAll the labels above were simulated. To label the remaining pairs yourself, run")
    print(f"\n    {shlex.quote(str(AUGMENT))} -w {folder} serve\n")
    print("and sign in at http://127.0.0.1:8000/ as 'you', with the password above.")


def simulate(workspace: Workspace, replay: bool) -> None:
    rules, rng = quotas.rules(workspace), random.Random(0)
    with workspace.writing() as session:
        pairs = session.scalars(select(Pair).order_by(Pair.key)).all()
        known = {
            pair: pair.relation.provenance.get("corpus_senses") if replay else pair.relation.senses
            for pair in (pairs if replay else pairs[LEFT_FOR_YOU:])
        }
        for name in ("simulated-1", "simulated-2"):
            user = people.add(session, name)
            for pair, shares in known.items():
                if shares:
                    right = senses.top(senses.roll_up(shares, 2))
                    choice = rng.choice(rules.labels.level2) if rng.random() < SLIPS else right
                    answer = labels.Answer(token=f"{name}/{pair.key}", pair=pair.key, choice=choice)
                    labels.record(
                        session, leases.assign(session, pair, user), answer, rules, "simulated"
                    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else None)
