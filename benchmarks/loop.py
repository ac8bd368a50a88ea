"""What added pairs and ranking buy: `python benchmarks/loop.py DATA WORK PART...`.

DATA and WORK are as for classifier.py, whose `full` part must have run before `weak_full`. The
parts are weak, weak_full, simulate, shift and speed.
"""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from setting import DATA, WORK, gdtb, run
from sklearn.metrics import roc_auc_score
from sqlalchemy import select

import augment
from augment.annotator.answers import labels
from augment.annotator.queue import intake, leases
from augment.annotator.store import people
from augment.annotator.store.tables import Pair, Stream
from augment.cli.commands.retrain import show as show_round
from augment.cli.commands.simulate import show as show_simulation
from augment.corpus import corpora
from augment.discourse.senses import roll_up
from augment.experiments import grids, simulation
from augment.model import ranking
from augment.model.evaluation.comparison import Arm, Spread, compare
from augment.model.training.trainer import Trainer
from augment.reporting import plots
from augment.retraining import runs
from augment.selection import mining, quotas


def queued():
    space = gdtb()
    with space.reading() as session:
        empty = not intake.keys(session)
    if empty:
        augment.enqueue(space, augment.mine(space, "ted", [DATA / "ted" / "transcripts.csv"]))
    return space


def weak():
    """Unreviewed TED pairs with `fast`: on the test part, by Cai's protocol, and in folds."""
    space = queued()
    for options in ({"cai": True}, {"by": "document"}):
        show_round(augment.retrain(space, "gdtb", weak=True, **options), space.current_run)


def weak_full(seeds=3):
    """Shortened from `retrain --preset full --weak`: no control, and the baselines are reused."""
    space = queued()
    with space.reading() as session:
        pairs = [pair.relation for pair in session.scalars(select(Pair).order_by(Pair.key))]
    for seed in range(seeds):
        if (name := f"full-weak-seed{seed}") not in space.runs.names():
            settings, trainer = augment.configure("full", {"seed": seed}), Trainer(space.cache)
            data = runs.gather(space, ["gdtb"], settings).plus(pairs)
            model = trainer.train(settings, data.train, data.dev)
            runs.save(space.runs.new(name), model, data, trainer)

    settings = augment.configure("full").for_rare_senses()
    for corpus in ("gdtb", "ted-mdb"):
        test, arms = corpora.natural(space, corpus, "test"), []
        for stem in ("full", "full-weak"):
            folders = (space.runs.find(f"{stem}-seed{seed}") for seed in range(seeds))
            models = (
                augment.Classifier.load(f).corrected(settings.prior_correction) for f in folders
            )
            arms.append(Arm.of(test, [m.probabilities(test)[2] for m in models], settings.labels))
            figures = (f"{Spread.of(arms[-1].totals(m)):%}" for m in ("accuracy", "macro_f1"))
            print(f"{stem}, corrected for priors, on {corpus}:", " / ".join(figures))
        change = compare(*arms).macro_f1
        print(f"macro-F1 {100 * change.gain:+.1f} ({change.bounds})", flush=True)


def simulate():
    result = augment.simulate(gdtb(), "gdtb")
    plots.simulation(result, WORK / "simulation.png")
    show_simulation(result, WORK / "simulation.png")


def shift():
    """How well the score picks out GDTB's stripped pairs that should be doubted."""
    space = gdtb()
    settings = grids.quick_settings(space)
    data = runs.gather(space, ["gdtb"], settings)
    pairs, gold = simulation.stripped(space, "gdtb", {r.document for r in data.train}, settings)
    model = Trainer(space.cache).train(settings, data.train, data.dev)
    vectors, have = model.encoder.vectors(pairs, space.cache), corpora.training_counts(space)
    predicted = model.classify(vectors)[2]
    _, moved = ranking.rank(pairs, predicted, vectors.numpy(), settings.labels, have, [], horizon=0)

    def auc(doubtful, groups):
        doubtful, groups, found = np.array(doubtful), np.array(groups), []
        for rows in (groups == group for group in np.unique(groups)):
            if weight := min(doubtful[rows].sum(), (~doubtful[rows]).sum()):
                found.append((roc_auc_score(doubtful[rows], moved[rows]), weight))
        scores, weights = zip(*found, strict=True)
        return f"AUC {np.average(scores, weights=weights):.2f}"

    entries = mining.connectives(space).entries
    kept = [entries[pair.connective].omissibility != "freely omissible" for pair in pairs]
    wrong = [p.main_sense not in roll_up(g.senses, 2) for p, g in zip(pairs, gold, strict=True)]
    print(len(pairs), "pairs")
    print("not the connective's usual sense:", auc(wrong, [pair.connective for pair in pairs]))
    print("not freely omissible, within a sense:", auc(kept, [pair.main_sense for pair in pairs]))
    print("not freely omissible, across senses:", auc(kept, [0] * len(pairs)))


def speed(new_labels=200):
    """A whole command, on a copy of the workspace whose current model has ranked the queue."""
    augment.rank(queued(), "fast-seed0")
    copy = shutil.copytree(gdtb().path, WORK / "timed", ignore=shutil.ignore_patterns("full-*"))
    space = augment.Workspace(copy)
    rules = quotas.rules(space)
    with space.writing() as session:
        first = select(Pair).filter_by(stream=Stream.RANKED).order_by(Pair.position)
        pairs = session.scalars(first.limit(new_labels)).all()
        for user in (people.add(session, f"simulated-{n}") for n in (1, 2)):
            for pair in pairs:
                answer = labels.Answer(
                    token=f"{user.name}/{pair.key}", pair=pair.key, choice=pair.sense
                )
                labels.record(
                    session, leases.assign(session, pair, user), answer, rules, "simulated"
                )
    for command in ("train", "retrain"):
        start = time.perf_counter()
        program = Path(sys.executable).with_name("augment")
        subprocess.check_output([program, "-w", copy, command, "--corpus", "gdtb"])
        print(f"augment {command}: {time.perf_counter() - start:.0f} s", flush=True)
    shutil.rmtree(copy)


if __name__ == "__main__":
    run(weak, weak_full, simulate, shift, speed)
