"""What labels gain, through the real commands: `python benchmarks/gain.py DATA WORK PART...`.

The model-labelled TED pool stands in for the annotators. WORK keeps the encoder's vectors. The
parts are labels, shuffled and pool.
"""

import random
import shutil
import sys
import time
from pathlib import Path
from statistics import mean, stdev

from setting import DATA, WORK, bare_discogem, run
from sklearn.metrics import roc_auc_score

from augment.discourse import senses
from augment.discourse.formats import jsonl

sys.path.append(str(Path(__file__).parents[1] / "demo"))
from replay import Pool, Project

RARE = ("Concession", "Contrast", "Instantiation", "Equivalence", "Substitution")
SEEDS = 5


def started(seed, name):
    """A copy of the seed's workspace as it is before any training pair has a label."""
    origin, folder = WORK / f"gain-{seed}", WORK / name
    if not origin.exists():
        (draft := WORK / "gain-draft").mkdir(parents=True, exist_ok=True)
        (WORK / "cache").mkdir(exist_ok=True)
        (draft / "cache").symlink_to((WORK / "cache").resolve())
        Pool(DATA, Project(draft, quiet=True), seed).set_up()
        draft.rename(origin)
    shutil.rmtree(folder, ignore_errors=True)
    pool = Pool(DATA, Project(shutil.copytree(origin, folder, symlinks=True), quiet=True), seed)
    pool.given = {key for key, pair in pool.pairs.items() if pair["split"] == "dev"}
    return pool, pool.project


def figures(augment, name, *where):
    """Accuracy, and F1 over all and over the rare senses that have 15 items."""
    score = augment("evaluate", name, *where)["level2"]
    f1 = {senses.short(k): s["f1"] for k, s in score["senses"].items() if s["support"] >= 15}
    found = (score["accuracy"], mean(f1.values()), mean(f1[s] for s in RARE if s in f1))
    return [100 * figure for figure in found]


def show(title, rows):
    cells = (
        f"{mean(c):.1f}" + (f" ± {stdev(c):.1f}" if len(c) > 1 else "")
        for c in zip(*rows, strict=True)
    )
    print(f"{title}:", " / ".join(cells), flush=True)


def baselines(augment, *where):
    for strength in (0, 0.4, 0.7, 1):
        if (name := f"corrected-{strength}") not in augment("status")["runs"]:
            augment(
                "train", "--corpus", "gdtb", "--set", f"prior_correction={strength}", "--name", name
            )
        show(f"  GDTB alone, corrected by {strength}", [figures(augment, name, *where)])


def labels():
    """600 labels in the order served, with a round after 300, 450 and 600."""
    found = []
    for seed in range(SEEDS):
        pool, augment = started(seed, "gain-labels")
        for count in (300, 150, 150):
            pool.label_next(count)
            start = time.perf_counter()
            result = augment("retrain", "--corpus", "gdtb")
        seconds = time.perf_counter() - start
        low, high = result["against"]["corrected"]["macro_f1"]["interval"]
        gains = {r["name"]: r["against"]["corrected"]["macro_f1"] for r in result["others"]}
        gains = {name: change["after"] - change["before"] for name, change in gains.items()}
        covers = "covered" if low <= gains["reserved/dev"] <= high else "NOT covered"
        print(f"seed {seed}, {seconds:.0f} s: {result['summary']}")
        print(f"  dev talks {100 * gains['reserved/dev']:+.1f} ({covers}),", end=" ")
        print(f"GDTB dev {100 * gains['gdtb/dev']:+.1f}, current: {result['current']}", flush=True)
        found.append(figures(augment, result["current"], "--split", "dev"))
        show("  on the dev talks", found[-1:])
    show("The current model on the dev talks", found)


def shuffled(trials=20):
    verdicts = []
    for trial in range(trials):
        pool, augment = started(trial % SEEDS, "gain-shuffled")
        pool.label_next(600, shuffle=random.Random(trial))
        verdicts.append(augment("retrain", "--corpus", "gdtb")["verdict"])
        print(f"trial {trial}: {verdicts[-1]}", flush=True)
    print(f"better in {verdicts.count('better')} of {trials}")


def pool():
    """All 4,218 training labels, scored on the dev talks and on DiscoGeM."""
    whole, augment = started(0, "gain-pool")
    whole.label_next(len(whole.pairs))
    result = augment("retrain", "--corpus", "gdtb")
    print(result["summary"])
    for name in ("fast-1", result["run"]):
        print(f"No relation on the dev talks, {name}: AUC {no_relation_auc(whole, name):.3f}")
    show("The first model, on the dev talks", [figures(augment, "fast-1", "--split", "dev")])
    jsonl.write(bare_discogem(), file := augment.folder / "discogem.jsonl")
    augment("import", "--source", "jsonl", file, "--name", "discogem")
    for where in (("--split", "dev"), ("--corpus", "discogem")):
        show(f"The whole pool, {' '.join(where)}", [figures(augment, result["run"], *where)])
        baselines(augment, *where)


def no_relation_auc(pool, name):
    """Against each of a pair's two labels in turn."""
    file = pool.project.folder / "dev.jsonl"
    jsonl.write((pair for pair in pool.pairs.values() if pair["split"] == "dev"), file)
    pool.project("predict", name, file, "--output", file)
    lines = [line for _, line in jsonl.records(file)]
    rows = [
        (label == "no-relation", line["no_relation"])
        for line in lines
        for _, label in pool.labels[line["id"]]
    ]
    return roc_auc_score(*zip(*rows, strict=True))


if __name__ == "__main__":
    run(labels, shuffled, pool)
