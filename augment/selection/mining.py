"""Mining a source for a workspace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from augment.corpus import corpora
from augment.discourse import splits
from augment.discourse.errors import UserError
from augment.discourse.formats import pdtb
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.extraction import natural
from augment.extraction.connectives import lexicon, omissibility
from augment.extraction.explicit import cluster
from augment.extraction.explicit.duplicates import Duplicates
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts import documents, minable
from augment.workspace import Workspace

Source = Literal["ted", "text", "pdtb"]


def mine(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path] = (),
    *,
    everything: bool = False,
    classes: str | None = None,
    scheme: str | None = None,
    scheduler: str | None = None,
    track: Track = silent,
) -> Iterator[Relation]:
    """Find a source's explicit relations, and strip their connectives.

    Args:
        workspace: Whose `connectives.csv` and corpora apply.
        source: `ted` for transcripts, `text` for prose, or `pdtb` for a corpus.
        paths: The files and folders. For `ted`, the workspace's `data/ted` by default.
        everything: Mine every connective, and keep pairs that are not worth labelling.
        classes: An imported corpus to measure omissibility on.
        scheme: A corpus's splits, if it has not been imported and has no `splits.md`.
        scheduler: The address of a Dask cluster to mine on.
        track: Shows progress.

    Returns:
        The pairs, without duplicates, as they are found.

    Example:
        >>> next(mine(Workspace(), "ted", [Path("demo/talks")])).stripped
        True
    """
    paths = paths or [_default_path(workspace, source)]
    miner = Miner(connectives(workspace, classes), source, everything)
    found: Iterable[list[Relation]]
    if source == "pdtb":
        found = (_from_corpus(workspace, path, miner, scheme) for path in paths)
    else:
        texts = _texts(paths, source)
        found = cluster.mine(miner, texts, scheduler) if scheduler else map(miner, texts)
    seen = Duplicates()
    return (pair for pairs in track(found, "Mining documents") for pair in pairs if seen.add(pair))


def neighbours(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path],
    size: int,
    track: Track = silent,
    within: Callable[[str], bool] = lambda document: True,
) -> list[Relation]:
    """A random sample of the neighbouring sentences that no connective joins, in random order."""
    texts = track(_texts(paths or [_default_path(workspace, source)], source), "Sampling documents")
    chosen = (document for document in texts if within(document.name))
    return natural.sample(chosen, connectives(workspace), source, size)


def connectives(workspace: Workspace, classes: str | None = None) -> lexicon.Lexicon:
    entries = lexicon.load(*filter(Path.exists, [workspace.lexicon_file]))
    return omissibility.applied(entries, measures(workspace, classes)) if classes else entries


def measures(workspace: Workspace, corpus: str) -> list[omissibility.Measures]:
    """Over the corpus's training part, or over all of it if it has none."""
    relations = corpora.load(workspace, corpus)
    training = [relation for relation in relations if relation.split == "train"]
    if not (result := omissibility.measure(training or relations)):
        raise UserError(f"{corpus} does not record connectives. A corpus in PDTB format does.")
    return result


def _default_path(workspace: Workspace, source: Source) -> Path:
    folder = workspace.data / "ted"
    if source != "ted":
        raise UserError(f"--source {source} needs a path: augment extract --source {source} FOLDER")
    if not any(folder.glob("[!.]*")):
        raise UserError(
            f"There are no transcripts in {folder}. Download them from "
            "https://www.kaggle.com/datasets/rounakbanik/ted-talks and put the zip or "
            "transcripts.csv there, or name a path: augment extract --source ted PATH"
        )
    return folder


def _texts(paths: Sequence[Path], source: Source) -> Iterator[documents.Document]:
    return minable.only(documents.read(paths, spoken=source == "ted"), ", ".join(map(str, paths)))


def _from_corpus(
    workspace: Workspace, path: Path, miner: Miner, scheme: str | None
) -> list[Relation]:
    """The explicit relations of the documents that nothing marks as dev or test."""
    reading = pdtb.read(path)
    if not reading.relations:
        raise UserError(f"{path} holds no usable relation. Check the path.")
    held_out = {
        document
        for name in workspace.corpora.names()
        for document in corpora.held_out_documents(workspace, name)
    }
    if not scheme and (path / "splits.md").is_file():
        scheme = str(path / "splits.md")
    if scheme:
        split_of = splits.splitter(scheme)
        held_out |= {document for document in reading.documents if split_of(document) != "train"}
    if held_out >= set(reading.documents):
        raise UserError(
            f"Every document in {path} is dev or test data, so none may be mined. A corpus that "
            "is imported without --splits is all test data."
        )
    explicit = (r for r in reading.relations if r.type == "Explicit" and r.document not in held_out)
    pairs = (
        miner.from_gold(relation, reading.documents[relation.document]) for relation in explicit
    )
    return [pair for pair in pairs if pair]
