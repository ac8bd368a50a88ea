"""Wrote `format-2.zip`. It runs only at commit ce33c07, from the root of that checkout.

The text is the demo's, and the labels are simulated. The encoder is a small random one, which the
archive holds, and two layers of RoBERTa-base in 8-bit integers.
"""

import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
from tokenizers import BertWordPieceTokenizer
from transformers import BertConfig, BertForMaskedLM, BertTokenizer

SETTINGS = """\
[annotation]
random_first = 10
[training]
layers = [0.17]
weigh_sources = false
"""
DEMO, ARCHIVE = Path("demo").resolve(), Path(sys.argv[1]).resolve()

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    (workspace := folder / "workspace").mkdir()
    (workspace / "augment.toml").write_text(SETTINGS)

    def augment(*arguments):
        program = [sys.executable, "-c", "from augment.cli.app import main; main()"]
        command = [*program, *map(str, arguments), "--json"]
        return json.loads(subprocess.check_output(command, cwd=folder))

    shutil.copy(DEMO / "corpus.jsonl", folder)
    shutil.copytree(DEMO / "talks", folder / "talks")
    pieces = BertWordPieceTokenizer()
    pieces.train([str(talk) for talk in (DEMO / "talks").iterdir()], vocab_size=300)
    BertTokenizer(pieces.get_vocab(), model_max_length=512).save_pretrained(folder / "small")
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = BertConfig(**shape, vocab_size=300, intermediate_size=32, initializer_range=0.3)
    BertForMaskedLM(config).save_pretrained(folder / "small")

    augment("import", "--source", "jsonl", "corpus.jsonl", "--name", "sample")
    augment("train", "--corpus", "sample", "--name", "first")
    augment("extract", "--source", "ted", "talks", "--no-check")
    augment("rank", "--output", queue := folder / "queue.jsonl")
    pairs = list(map(json.loads, queue.read_text().splitlines()))[:40]
    rows = [
        (pair["id"], annotator, "no-relation" if n % 7 == 0 else sense, "simulated")
        for n, pair in enumerate(pairs)
        for sense in [".".join(next(iter(pair["senses"]), "Contingency.Cause").split(".")[:2])]
        for annotator in ("simulated-1", "simulated-2")
    ]
    with (folder / "labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("item", "annotator", "label", "origin"), *rows])
    augment("labels", "import", "labels.csv")
    dataset = augment("retrain", "--corpus", "sample", "--name", "round")["dataset"]
    augment("rank", "round")
    for preset in ("fast", "tuned", "costa-multi", "cai"):
        options = ["--encoder", "small", "--set", "layers=0.5,1", "--set", "precision=fp32"]
        augment("train", "--corpus", "sample", "--preset", preset, "--name", preset, *options)
        augment("publish", f"models/{preset}", "--run", preset)
        shutil.rmtree(workspace / "runs" / preset)
    augment("publish", "dataset")
    augment("export", "--dataset", dataset, "--offsets", "--output", "offsets.jsonl")
    augment("backup", "backup.db")

    pairs = [{"arg1": p["arg1"], "arg2": p["arg2"], "before": p["before"]} for p in pairs[:12]]
    (folder / "pairs.jsonl").write_text("".join(json.dumps(pair) + "\n" for pair in pairs))
    for model in ("first", "round", *(f"models/{m.name}" for m in (folder / "models").iterdir())):
        augment("predict", model, "pairs.jsonl", "--output", f"predicted/{Path(model).name}.jsonl")
    printed = {"status": augment("status"), "agreement": augment("agreement")}
    (folder / "printed.json").write_text(json.dumps(printed))

    queue.unlink()
    for unwanted in (workspace / "cache", folder / "small"):
        shutil.rmtree(unwanted)
    shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder)
