"""Putting the text back into what was published without it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from augment.discourse import stripping
from augment.discourse.atomic import atomic_write, check_new, check_vacant
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl, pairs, pdtb, table
from augment.discourse.relation import Relation
from augment.extraction.transcripts import documents, format1, format2, sentences, sources
from augment.publishing import cards, exporting, offsets, parquet
from augment.selection import mining
from augment.workspace import Workspace

Line = tuple[str, Relation, str]
"""A place, the relation there, and the checksum of its text."""


def rehydrate(workspace: Workspace, published: Path, paths: Sequence[Path], output: Path) -> int:
    """Put the text back from your own copy of the sources, and check each pair's checksum.

    Args:
        workspace: Whose `connectives.csv` applies. It need not exist.
        published: A dataset's folder from `publish`, or a file from `augment export --offsets`.
        paths: The transcripts, texts, PDTB-format corpora or files of pairs that it came from.
        output: A `.jsonl`, `.csv` or `.rels` file. For a folder, any other name gets the same
            folder with its text.

    Returns:
        How many relations were written.

    Example:
        >>> rehydrate(Workspace(), Path("rare-senses"), [Path("transcripts.csv")], Path("full"))
        412
    """
    published, output = Path(published), Path(output)
    to_folder = published.is_dir() and output.suffix.lower() not in exporting.SUFFIXES
    (check_vacant if to_folder else check_new)(output)
    lines = list(parquet.read(published) if published.is_dir() else _offsets(published))
    if not lines:
        raise UserError(f"{published} is empty.")
    relations = list(_restored(workspace, lines, list(map(Path, paths))))
    if to_folder:
        with atomic_write(output.resolve()) as draft:
            parquet.copy_with_text(published, relations, draft)
            if (card := published / cards.FILE).is_file():
                cards.mark_rehydrated(shutil.copyfile(card, draft / cards.FILE))
    else:
        exporting.export(relations, output)
    return len(relations)


def _offsets(file: Path) -> Iterator[Line]:
    for place, record in jsonl.records(file):
        if "checksum" not in record:
            raise UserError(
                f"{place} has no checksum. Name a file from `augment export --offsets`."
            )
        yield place, jsonl.to_relation(record | {"arg1": "", "arg2": ""}, place), record["checksum"]


def _restored(
    workspace: Workspace, lines: Sequence[Line], paths: Sequence[Path]
) -> Iterator[Relation]:
    own = {path: _pairs(path) for path in paths}
    given = {offsets.checksum(pair): pair for found in own.values() for pair in found}
    mined_as = {relation.document: relation.source for _, relation, _ in lines}
    texts = _texts([path for path in paths if not own[path]], mined_as)
    connectives = mining.connectives(workspace).entries
    for place, relation, checksum in lines:
        if pair := given.get(checksum):
            yield replace(relation, arg1=pair.arg1, arg2=pair.arg2, before=pair.before)
            continue
        if relation.document not in texts or not relation.arg1_spans:
            if relation.arg1:
                yield relation
                continue
            missing = relation.document if relation.arg1_spans else f"the pair {relation.id}"
            raise UserError(f"{place}: {missing} is in none of the sources. Name them all.")
        entry = connectives.get(relation.connective)
        finite = not entry or entry.finite
        readings = (_reading(relation, text, finite=finite) for text in texts[relation.document])
        if not (whole := next((r for r in readings if offsets.checksum(r) == checksum), None)):
            raise UserError(f"{place}: {relation.document} is not the text that it was counted in.")
        yield whole


def _reading(relation: Relation, text: str, *, finite: bool) -> Relation:
    """A labelled natural pair gets back the text before it too, since models read that."""
    if relation.stripped and relation.connective_spans:
        return stripping.strip(relation, text, finite=finite)
    before = stripping.with_context(relation, text).before if relation.origins else ""
    return replace(pdtb.with_text(relation, text), before=before)


def _pairs(path: Path) -> list[Relation]:
    """None, unless it is a file of pairs such as `extract --source pairs` reads."""
    if path.suffix.lower() in (*jsonl.SUFFIXES, *sources.TABLES, ".xlsx"):
        with suppress(table.NoHeader):
            return [pair for _, pair in pairs.read(path)]
    return []


def _texts(paths: Sequence[Path], mined_as: dict[str, str]) -> dict[str, list[str]]:
    """The documents that `mined_as` names, in each form that offsets have been counted in."""
    texts: dict[str, list[str]] = {}
    for path in paths:
        if pdtb.trees(path):
            texts |= {name: [text] for name, text in pdtb.read(path).documents.items()}
            continue
        for source in sources.read([path], tables=True):
            if source.name in mined_as:
                current = documents.prepare(source, spoken=mined_as[source.name] == "ted")
                texts[source.name] = [sentences.segment(current)[0]]
        for source in format2.read(path):
            if source.name in mined_as:
                spoken = mined_as[source.name] == "ted"
                text, _ = sentences.segment(format2.prepare(source, spoken=spoken))
                texts.setdefault(source.name, []).extend(
                    [text, format1.text(source, spoken=spoken)]
                )
    return texts
