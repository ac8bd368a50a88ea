"""Mining a source for a workspace."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Literal, NamedTuple

from augment.corpus import corpora
from augment.discourse import splits
from augment.discourse.errors import UserError
from augment.discourse.formats import pdtb
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.extraction import natural, pipeline
from augment.extraction.connectives import lexicon, omissibility
from augment.extraction.explicit.duplicates import Duplicates
from augment.extraction.explicit.miner import Miner
from augment.extraction.transcripts import documents, minable
from augment.selection import checking
from augment.workspace import Workspace

Source = Literal["ted", "text", "pdtb"]
DOUBTFUL = 0.2
"""With this share of the confidence that it needs, a pair may yet be saved by the encoder."""


def mine(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path] = (),
    *,
    everything: bool = False,
    classes: str | None = None,
    scheme: str | None = None,
    scheduler: str | None = None,
    clauses: bool = False,
    check: bool = False,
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
        scheduler: The address of a Dask cluster to mine on, instead of this machine's cores.
        clauses: Also find the clauses that no connective joins within a sentence. These pairs are
            natural, not stripped, and their senses are guesses.
        check: Have RoBERTa check every pair and its boundaries. It is downloaded if need be.
        track: Shows progress.

    Returns:
        The pairs, without duplicates, as they are found.

    Example:
        >>> next(mine(Workspace(), "ted", [Path("demo/talks")])).stripped
        True
    """
    options = Options(everything, classes, scheme, scheduler, clauses, check)
    return Mining(workspace, source, paths, options, track).pairs()


class Options(NamedTuple):
    """As for `mine`."""

    everything: bool = False
    classes: str | None = None
    scheme: str | None = None
    scheduler: str | None = None
    clauses: bool = False
    check: bool = False


class Mining:
    """A source, and how to mine it."""

    def __init__(
        self,
        workspace: Workspace,
        source: Source,
        paths: Sequence[Path],
        options: Options,
        track: Track = silent,
    ) -> None:
        if source == "pdtb" and options.clauses:
            raise UserError(
                "--implicit and --clauses read plain text. A corpus's implicit relations are "
                "labelled already: bring them in with `augment import`."
            )
        self.workspace, self.source, self.options, self.track = workspace, source, options, track
        self.paths = paths or [_default_path(workspace, source)]
        entries = connectives(workspace, options.classes)
        self.miner = Miner(entries, source, options.everything, clauses=options.clauses)

    def pairs(self, sample: natural.Sample | None = None) -> Iterator[Relation]:
        """Without duplicates, as they are found. By the last one, `sample` is drawn."""
        found = self._found(sample, DOUBTFUL)
        return filter(Duplicates().add, self.checked(found) if self.options.check else found)

    def candidates(self, sample: natural.Sample | None = None) -> Iterator[Relation]:
        """As `pairs`, but those that are to be kept have yet to be `checked`."""
        return filter(Duplicates().add, self._found(sample, 1))

    def checked(self, candidates: Iterable[Relation]) -> Iterator[Relation]:
        return checking.checked(self.miner, candidates, self.track)

    def _found(self, sample: natural.Sample | None, share: float) -> Iterable[Relation]:
        if self.source == "pdtb":
            return chain.from_iterable(
                _from_corpus(self.workspace, path, self.miner, self.options.scheme)
                for path in self.paths
            )
        miner = replace(self.miner, provisional=share) if self.options.check else self.miner
        return pipeline.pairs(miner, self.texts(), sample, self.options.scheduler)

    def neighbours(self, most: int | None) -> Iterable[Relation]:
        """The neighbouring sentences that no connective joins: all, or a random sample."""
        if most:
            return pipeline.sample(self.miner, self.texts(), most)
        return pipeline.every(self.miner, self.texts("Scanning documents"))

    def texts(self, doing: str = "Mining documents") -> Iterable[documents.Document]:
        found = documents.read(self.paths, spoken=self.source == "ted", stream=True)
        return self.track(minable.only(found, ", ".join(map(str, self.paths))), doing)


def neighbours(
    workspace: Workspace,
    source: Source,
    paths: Sequence[Path],
    size: int,
    track: Track = silent,
    within: Callable[[str], bool] = lambda document: True,
) -> list[Relation]:
    """A random sample of the neighbouring sentences that no connective joins, in random order."""
    job = Mining(workspace, source, paths, Options(), track)
    return pipeline.sample(job.miner, (text for text in job.texts() if within(text.name)), size)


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
            f"There are no transcripts in {folder}. Get TED's with `augment fetch ted`, "
            "or name a path: augment extract --source ted PATH"
        )
    return folder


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
