"""Accuracy, speed and memory of the miner: `python benchmarks/miner.py DATA PART...`.

The parts are accuracy, leakage, speed and scale.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from nltk.tokenize import PunktSentenceTokenizer, TreebankWordTokenizer

import augment
from augment.discourse import splits
from augment.discourse.formats import pdtb, table
from augment.discourse.relation import Relation
from augment.extraction.connectives import lexicon
from augment.extraction.explicit import matching
from augment.extraction.transcripts import documents, sentences
from augment.selection import leakage as guard

DATA = Path(sys.argv[1])
TED = DATA / "ted" / "transcripts.csv"
ENTRIES = lexicon.load().entries
# Rutherford and Xue's first three classes, less two words that are mostly something else.
SCORED = {
    name
    for name, entry in ENTRIES.items()
    if entry.class_source.startswith("Rutherford") and entry.omissibility != "not omissible"
} - {"and", "as"}
CONNECTIVE = re.compile(rf"\b({'|'.join(sorted(SCORED, key=len, reverse=True))})\b", re.IGNORECASE)


def by_rules(name, text, anywhere):
    """The baselines: a connective and a comma opening a sentence, or one anywhere."""
    text, runs = sentences.segment(documents.Document(name, text, spoken=False))
    said = [text[start:end] for run in runs for start, end in run]
    for previous, sentence in zip(["", *said], said, strict=False):
        for match in CONNECTIVE.finditer(sentence):
            word, left, right = match[0].lower(), sentence[: match.start()], sentence[match.end() :]
            kind = ENTRIES[word].kind
            if not anywhere and (left or not right.lstrip().startswith(",")):
                continue
            if kind == "subordinator" and not left and "," in right:
                arg2, _, arg1 = right.partition(",")
            elif kind == "adverbial" or len(left.split()) < 3:
                arg1, arg2 = previous, left + right
            else:
                arg1, arg2 = left, right
            yield Relation(document=name, connective=word, arg1=arg1, arg2=arg2)


def accuracy():
    split_of = splits.splitter(str(DATA / "gdtb" / "splits.md"))
    for title, folder, split in (
        ("GDTB dev", "gdtb", "dev"),
        ("GDTB test", "gdtb", "test"),
        ("TED-MDB", "ted-mdb", None),
    ):
        corpus = pdtb.read(DATA / folder)
        texts = {name: text for name, text in corpus.documents.items() if split_of(name) == split}
        gold = [relation for relation in corpus.relations if relation.document in texts]
        with tempfile.TemporaryDirectory() as scratch:
            for name, text in texts.items():
                Path(scratch, name).write_text(text, encoding="utf-8")
            source = "text" if split else "ted"
            ours = list(
                augment.mine(augment.Workspace(scratch), source, [Path(scratch)], everything=True)
            )
        for method, mined in {
            "ours": ours,
            "opening and comma": [p for n, t in texts.items() for p in by_rules(n, t, False)],
            "anywhere": [p for n, t in texts.items() for p in by_rules(n, t, True)],
        }.items():
            match = matching.score(mined, gold, SCORED)
            scores = f"precision {match.precision:.3f}, recall {match.recall:.3f}"
            print(f"{title}, {method}: {scores}, {match}")


def leakage():
    """The TED-MDB talks are also in the TED file, under other names and a little edited."""
    with tempfile.TemporaryDirectory() as scratch:
        workspace = augment.Workspace(scratch)
        augment.import_corpus(workspace, "pdtb", DATA / "ted-mdb", "ted-mdb")
        held_out = guard.held_out(workspace)
        talks = {}
        for pair in augment.mine(workspace, "ted", [TED]):
            talks.setdefault(pair.document, []).append(pair in held_out)
    for talk, caught in talks.items():
        if any(caught):
            print(f"{talk}: {sum(caught)} of {len(caught)} pairs kept out")


def extract(path):
    """Seconds and peak megabytes of the whole command."""
    with tempfile.TemporaryDirectory() as scratch:
        command = [
            Path(sys.executable).with_name("augment"),
            "-w",
            scratch,
            "extract",
            "--source",
            "ted",
            path,
        ]
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0
        return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss // 1024} MB"


def speed():
    print("augment extract:", extract(TED))
    start, punkt, treebank = time.perf_counter(), PunktSentenceTokenizer(), TreebankWordTokenizer()
    for talk in documents.read([TED], spoken=True):
        for sentence in punkt.tokenize(talk.text):
            treebank.tokenize(sentence)
    print(f"NLTK, sentences and words only: {time.perf_counter() - start:.1f} s")


def scale():
    """Distinct talks at both sizes, since copies would be dropped as duplicates."""
    with tempfile.TemporaryDirectory() as scratch:
        tenth = Path(scratch, "tenth.csv")
        with tenth.open("w", encoding="utf-8", newline="") as file:
            talks = enumerate(documents.read([TED], spoken=True))
            table.write(file, ["url", "transcript"], (talk[:2] for n, talk in talks if n % 10 == 0))
        print("every tenth talk:", extract(tenth))
    print("all talks:", extract(TED))


if __name__ == "__main__":
    for chosen in sys.argv[2:]:
        {part.__name__: part for part in (accuracy, leakage, speed, scale)}[chosen]()
