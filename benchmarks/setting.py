"""The corpora and workspaces that the classifier's and the loop's benchmarks share."""

import sys
from pathlib import Path

import augment

DATA, WORK = map(Path, sys.argv[1:3])


def workspace(name, *corpora):
    space = augment.Workspace(WORK / name)
    for corpus, source, path, splits in corpora:
        if corpus not in space.corpora.names():
            augment.import_corpus(space, source, DATA / path, corpus, splits and str(DATA / splits))
    return space


def gdtb():
    return workspace(
        "gdtb", ("gdtb", "pdtb", "gdtb", "gdtb/splits.md"), ("ted-mdb", "pdtb", "ted-mdb", None)
    )


def run(*parts):
    named = {part.__name__: part for part in parts}
    for chosen in sys.argv[3:]:
        named[chosen]()
