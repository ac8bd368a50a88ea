"""Gold corpora: importing them into the workspace, and reading them back."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from augment.discourse import splits
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.formats import discogem, disrpt, jsonl, pdtb
from augment.discourse.formats.reading import Reading
from augment.discourse.relation import SPLITS, Relation, Split
from augment.workspace import Workspace, records

Format = Literal["pdtb", "discogem", "disrpt", "jsonl"]
READERS: dict[Format, Callable[[Path], Reading]] = {
    "pdtb": pdtb.read,
    "discogem": discogem.read,
    "disrpt": disrpt.read,
    "jsonl": jsonl.read,
}


class Manifest(msgspec.Struct):
    name: str
    format: Format
    documents: int
    relations: dict[str, dict[Split, int]]
    """By type and split."""
    implicit_training: dict[str, int]
    """By level-2 sense."""
    left_out: dict[str, list[str]]
    """For each reason, the files and lines."""


def import_corpus(
    workspace: Workspace, source: Format, path: Path, name: str, scheme: str | None = None
) -> Manifest:
    """Without a `scheme` of splits, relations keep the split that their file gives, or are test."""
    target = workspace.corpora.new(name)
    split_of = splits.splitter(scheme) if scheme else None
    reading = READERS[source](path)
    if not reading.relations:
        reasons = [f"{places[0]}: {why}" for why, places in reading.left_out.items()]
        raise UserError(f"{path} holds no usable relation. {'; '.join(reasons)}".strip())
    relations = [
        replace(relation, source=relation.source or name) for relation in reading.relations
    ]
    if split_of:
        relations = _divide(relations, split_of, reading, f"--splits {scheme}")

    held_out = {relation.document for relation in relations if relation.split != "train"}
    manifest = Manifest(
        name=name,
        format=source,
        documents=len({relation.document for relation in relations}),
        relations={
            kind: {s: sum(r.type == kind and r.split == s for r in relations) for s in SPLITS}
            for kind in sorted({relation.type for relation in relations})
        },
        implicit_training=Counter(
            relation.main_sense
            for relation in relations
            if relation.natural and relation.split == "train"
        ),
        left_out=reading.left_out,
    )
    with staged(target) as draft:
        jsonl.write(relations, draft / "relations.jsonl")
        texts = {doc: text for doc, text in reading.documents.items() if doc in held_out}
        records.save(texts, draft / "held-out.json")
        records.save(manifest, draft / "manifest.json")
    return manifest


def load(workspace: Workspace, name: str) -> list[Relation]:
    return jsonl.load(workspace.corpora.find(name) / "relations.jsonl")


def natural(workspace: Workspace, name: str, split: Split) -> list[Relation]:
    """The implicit relations of one split that the workspace's label set covers."""
    relations = (r for r in load(workspace, name) if r.natural and r.split == split)
    return [relation for relation in relations if workspace.label_set.restrict(relation.senses)]


def held_out_documents(workspace: Workspace, name: str) -> dict[str, str]:
    return records.load(workspace.corpora.find(name) / "held-out.json", dict[str, str])


def manifests(workspace: Workspace) -> list[Manifest]:
    folders = map(workspace.corpora.find, workspace.corpora.names())
    return [records.load(folder / "manifest.json", Manifest) for folder in folders]


def training_counts(workspace: Workspace) -> Counter[str]:
    """Implicit training relations per level-2 sense, over all imported corpora."""
    return sum(
        (Counter(manifest.implicit_training) for manifest in manifests(workspace)), Counter()
    )


def _divide(
    relations: list[Relation], split_of: splits.Splitter, reading: Reading, origin: str
) -> list[Relation]:
    divided = []
    for relation in relations:
        if split := split_of(relation.id) or split_of(relation.document):
            divided.append(replace(relation, split=split))
        else:
            reading.left_out["in no split"].append(relation.id)
    if not divided:
        raise UserError(
            f"{origin} covers none of the corpus's documents, such as {relations[0].document}. "
            "Name the right splits, or leave them out to import everything as test data."
        )
    return divided
