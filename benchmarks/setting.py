"""The corpora and workspaces that the classifier's and the loop's benchmarks share."""

import os
import subprocess
import sys
from pathlib import Path

from msgspec.structs import replace

import augment
from augment.discourse.formats import discogem
from augment.extraction.transcripts import sentences
from augment.extraction.transcripts.documents import Document

DATA, WORK = (Path(argument).resolve() for argument in sys.argv[1:3])
RELEASED = "ce33c07"
"""The commit of the last release, which benchmarks run beside this one."""


def released():
    """Return the environment in which `augment` is the last release's."""
    if not (folder := WORK / RELEASED).exists():
        archive = subprocess.check_output(
            ["git", "archive", RELEASED], cwd=Path(__file__).parents[1]
        )
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return os.environ | {"PYTHONPATH": str(folder)}


def workspace(name, *corpora):
    """All workspaces share one cache."""
    space = augment.Workspace(WORK / name)
    if not space.path.exists():
        (WORK / "cache").mkdir(parents=True, exist_ok=True)
        space.path.mkdir()
        space.cache.symlink_to((WORK / "cache").resolve())
    for corpus, source, path, splits in corpora:
        if corpus not in space.corpora.names():
            augment.import_corpus(space, source, DATA / path, corpus, splits and str(DATA / splits))
    return space


def gdtb():
    return workspace(
        "gdtb", ("gdtb", "pdtb", "gdtb", "gdtb/splits.md"), ("ted-mdb", "pdtb", "ted-mdb", None)
    )


def bare_discogem(context=False):
    """Its majority-labelled relations, cut to the sentences on either side of the gap.

    With `context`, each keeps the rest of its first argument as the text before it.
    """

    def split(argument):
        text, runs = sentences.segment(Document("", argument, spoken=False))
        return [text[start:end] for spans in runs for start, end in spans] or [argument]

    reading = discogem.read(DATA / "discogem/DiscoGeMcorpus_annotations_nonwide.csv")
    return [
        replace(r, arg1=last, arg2=split(r.arg2)[0], before=" ".join(earlier) * context)
        for r in reading.relations
        for *earlier, last in [split(r.arg1)]
    ]


def run(*parts):
    named = {part.__name__: part for part in parts}
    for chosen in sys.argv[3:]:
        named[chosen]()
