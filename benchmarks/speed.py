"""How long the model keeps people waiting: `python benchmarks/speed.py DATA WORK PART...`.

The parts are predict, scan, refits, rounds and full_round.
"""

import csv
import random
import shutil
import sqlite3
import subprocess
import time
from collections import defaultdict
from contextlib import closing, suppress

import numpy as np
import psutil
import torch
from gain import figures, no_relation_auc, show, started
from replay import AUGMENT, Project
from setting import DATA, WORK, gdtb, run
from transformers import AutoModel, AutoTokenizer

import augment
from augment.annotator.queue import intake
from augment.background import jobs
from augment.discourse.formats import jsonl
from augment.model.encoding.pretrained import device, on_one_core
from augment.model.training.trainer import Trainer
from augment.selection import quotas, scans
from augment.selection.suggestions import Suggester


def timed(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def predict():
    """Against plain transformers: the whole encoder, in fp32, with batches sorted by length."""
    pool = jsonl.load(DATA / "ted-labels/pairs.jsonl")
    random.Random(0).shuffle(natural := [pair for pair in pool if pair.natural])
    pairs = natural[200:800] if device().type == "cpu" else natural[200:]
    name = augment.configure().encoder
    tokeniser = AutoTokenizer.from_pretrained(name)
    network = AutoModel.from_pretrained(name).to(device())

    @torch.inference_mode()
    def plain(pairs):
        texts = tokeniser([p.arg1 for p in pairs], [p.arg2 for p in pairs]).input_ids
        texts.sort(key=len)
        for start in range(0, len(texts), 32):
            batch = tokeniser.pad({"input_ids": texts[start : start + 32]}, return_tensors="pt")
            network(**batch.to(device())).pooler_output.cpu()

    def rate(work):
        work(natural[:200])  # To warm up.
        return len(pairs) / timed(work, pairs)

    print(f"plain transformers: {(baseline := rate(plain)):.1f} pairs a second")
    examples = [pair for pair in pool if pair.senses][:9]
    ways = {
        "fast": {},
        "fast, without the sentence before": {"context": 0},
        "the same in torch": {"context": 0, "quantise": False},
    }
    for title, changes in ways.items():
        model = Trainer().train(augment.configure("fast", changes), examples)
        print(f"{title}: {(ours := rate(model.predict)):.1f}, {ours / baseline:.1f} times as fast")


def scan():
    """`augment extract` on all of TED, with a model and a cold cache."""
    shutil.rmtree(folder := WORK / "scan", ignore_errors=True)
    if "fast-seed0" not in gdtb().runs.names():
        augment.train(gdtb(), "gdtb", name="fast-seed0")
    space = augment.Workspace(shutil.copytree(gdtb().path, folder, ignore=lambda *_: ["cache"]))
    space.current_run = "fast-seed0"
    command = [AUGMENT, "-w", folder, "extract", "--source", "ted", DATA / "ted/transcripts.csv"]
    start, peak, reached = time.time(), 0, {}
    with psutil.Popen(command, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            for stage in _stages(folder):
                reached.setdefault(stage, round(time.time() - start))
            time.sleep(1)
    cache = sum(file.stat().st_size for file in space.cache.rglob("*"))
    print(f"{time.time() - start:.0f} s in all, {peak / 1e9:.2f} GB, {cache / 1e6:.0f} MB", reached)
    _recall(space)


def _stages(folder):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{folder}/augment.db?mode=ro", uri=True)) as db,
    ):
        yield from (
            f"{stream} queued" for (stream,) in db.execute("SELECT DISTINCT stream FROM pairs")
        )
    if any(folder.glob("cache/scans/*.json")):
        yield "scan done"


def _recall(space, count=10_000):
    """Read a random part in full. Of the pairs in it that deserve a place, how many have one?

    A place is deserved by beating the least sure pair that has one, which errs against us.
    """
    with space.reading() as session:
        queued = {pair.id: pair for pair in intake.ever_queued(session)}
    sure, room = defaultdict(list), quotas.needs(space).room
    for pair in queued.values():
        if pair.provenance.get("suggested_by") == space.current_run:
            sure[pair.main_sense].append(pair.confidence)
    bar = {sense: min(shares) for sense, shares in sure.items() if len(shares) > 0.9 * room[sense]}
    ((_, whole),) = scans.kept(space)
    rows = np.sort(np.random.default_rng(0).choice(len(whole.ids), count, replace=False))
    found = Suggester.of(space, space.current_run).among(whole.pairs(rows))
    hits = [pair.id in queued for pair in found if pair.confidence > bar.get(pair.main_sense, 0)]
    print(f"{sum(hits)} of {len(hits)} pairs that a full read would queue: {np.mean(hits):.1%}")


def rounds():
    """After 200 new labels. Then the worker's job, once it is warm."""
    pool, command = started(0, "speed-round")
    for count in (400, 200):
        pool.label_next(count)
        seconds = timed(command, "retrain", "--corpus", "gdtb")
    print(f"augment retrain, with its ranking: {seconds:.1f} s")
    space = augment.Workspace(command.folder)
    print(f"augment.retrain: {timed(augment.retrain, space, 'gdtb'):.1f} s")
    _refits("on the pool", space, lambda: pool.label_next(100))


def refits():
    """With all of TED scanned, in a copy of the workspace that the part `scan` leaves."""
    shutil.rmtree(folder := WORK / "scan-refits", ignore_errors=True)
    space = augment.Workspace(shutil.copytree(WORK / "scan", folder))
    with space.reading() as session:
        waiting = intake.upcoming(session, quotas.rules(space))
        given = [(pair.key, "simulated", pair.sense) for pair in waiting if pair.sense]

    def label():
        with (file := folder / "labels.csv").open("w", newline="") as table:
            csv.writer(table).writerows([("item", "annotator", "label"), *given[:100]])
        Project(folder, quiet=True)("labels", "import", file, "--model")
        del given[:100]

    _refits("with all of TED scanned", space, label)


def _refits(title, space, label_a_hundred):
    """On the one core that the worker takes of two. The first also loads the encoder."""
    trainer, seconds = Trainer(space.cache), []
    for _ in range(4):
        label_a_hundred()
        with on_one_core():
            seconds.append(f"{timed(jobs.refit, space, trainer):.1f}")
    print(f"refits {title}, each after 100 labels: {', '.join(seconds)} s")


def full_round():
    """On GDTB and the whole pool. The large encoder has read none of it, unless WORK says so."""
    pool, command = started(0, "speed-full")
    pool.label_next(len(pool.pairs))
    seconds = timed(command, "retrain", "--corpus", "gdtb", "--preset", "full", "--name", "large")
    show(f"{seconds:.0f} s. On the dev talks", [figures(command, "large", "--split", "dev")])
    print(f"No relation: AUC {no_relation_auc(pool, 'large'):.3f}")


if __name__ == "__main__":
    run(predict, scan, refits, rounds, full_round)
