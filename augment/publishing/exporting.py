"""Writing a corpus or dataset out, with its text or as offsets, and putting the text back."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from augment.discourse import senses, stripping
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.formats import disrpt, jsonl, pdtb, table
from augment.discourse.provenance import Provenance, Vote
from augment.discourse.relation import Relation, digest
from augment.discourse.text import words
from augment.extraction.transcripts import documents, format1, sentences, sources
from augment.selection import mining
from augment.workspace import Workspace

TEXT = ("arg1", "arg2", "before", "after")


def export(relations: Sequence[Relation], output: Path, *, offsets: bool = False) -> None:
    """The format is the one that `output`'s extension names."""
    writers = {".jsonl": jsonl.write, ".csv": _write_csv, ".rels": disrpt.write}
    suffix = output.suffix.lower()
    if suffix not in ([".jsonl"] if offsets else writers):
        allowed = ".jsonl, to hold offsets" if offsets else ", ".join(writers)
        raise UserError(f"The name of {output} must end in {allowed}.")
    relations = _without_names(relations)
    if offsets:
        jsonl.write(map(_without_text, relations), output)
    else:
        writers[suffix](relations, output)


def rehydrate(workspace: Workspace, file: Path, paths: Sequence[Path]) -> list[Relation]:
    """The relations of an offsets file with their text, each checked against its checksum."""
    lines = []
    for place, record in jsonl.records(file):
        if "checksum" not in record:
            raise UserError(
                f"{place} has no checksum. Name a file from `augment export --offsets`."
            )
        relation = jsonl.to_relation(record | {"arg1": "", "arg2": ""}, place)
        lines.append((place, relation, record["checksum"]))
    if not lines:
        raise UserError(f"{file} is empty.")
    texts = _texts(paths, {relation.document: relation.source for _, relation, _ in lines})
    connectives = mining.connectives(workspace).entries
    restored = []
    for place, relation, checksum in lines:
        if relation.document not in texts:
            raise UserError(
                f"{place}: {relation.document} is in none of the sources. Name them all."
            )
        entry = connectives.get(relation.connective)
        readings = (
            stripping.strip(relation, text, finite=not entry or entry.finite)
            if relation.stripped and relation.connective_spans
            else pdtb.with_text(relation, text)
            for text in texts[relation.document]
        )
        if not (whole := next((r for r in readings if _checksum(r) == checksum), None)):
            raise UserError(f"{place}: {relation.document} is not the text that it was counted in.")
        restored.append(whole)
    return restored


def _texts(paths: Sequence[Path], mined_as: dict[str, str]) -> dict[str, list[str]]:
    """The documents that `mined_as` names, in each form that offsets have been counted in."""
    texts: dict[str, list[str]] = {}
    for path in paths:
        if pdtb.trees(path):
            texts |= {name: [text] for name, text in pdtb.read(path).documents.items()}
            continue
        for source in sources.read([path], tables=True):
            if source.name in mined_as:
                spoken = mined_as[source.name] == "ted"
                text, _ = sentences.segment(documents.prepare(source, spoken=spoken))
                texts[source.name] = [text, format1.text(source, spoken=spoken)]
    return texts


def _without_names(relations: Sequence[Relation]) -> list[Relation]:
    """An export gets published, and an account's name may be someone's e-mail address."""
    aliases: dict[str, str] = {}

    def alias(name: str) -> str:
        return aliases.setdefault(name, f"person-{len(aliases) + 1}")

    def masked(provenance: Provenance) -> Provenance:
        if "votes" not in provenance:
            return provenance
        votes: list[Vote] = [{**v, "annotator": alias(v["annotator"])} for v in provenance["votes"]]
        ruled_by = provenance.get("adjudicator")
        return provenance | {"votes": votes, "adjudicator": ruled_by and alias(ruled_by)}

    return [replace(relation, provenance=masked(relation.provenance)) for relation in relations]


def _without_text(relation: Relation) -> dict[str, object]:
    if not (relation.arg1_spans and relation.arg2_spans):
        raise UserError(f"{relation.id} has no offsets, so it can only be exported with its text.")
    fields = {k: v for k, v in msgspec.structs.asdict(relation).items() if k not in TEXT}
    provenance = {key: value for key, value in relation.provenance.items() if key != "passage"}
    return fields | {"provenance": provenance, "checksum": _checksum(relation)}


def _checksum(relation: Relation) -> str:
    return digest(*words(relation.arg1), "|", *words(relation.arg2))


def _write_csv(relations: Sequence[Relation], output: Path) -> None:
    columns = ("id", "document", "type", "split", "arg1", "arg2", "connective", "stripped")
    rows = (
        [
            *(getattr(relation, column) for column in columns),
            senses.top(relation.senses),
            "; ".join(f"{sense}:{share:.4g}" for sense, share in relation.senses.items()),
        ]
        for relation in relations
    )
    with staged(output) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        table.write(file, [*columns, "sense", "senses"], rows)
