"""What a model learns from: corpora, and added pairs that pass the leakage guard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from augment.annotator.answers import unrelated
from augment.corpus import corpora
from augment.discourse.errors import UserError
from augment.discourse.relation import Relation, Split
from augment.discourse.senses import LabelSet
from augment.model import hierarchy
from augment.model.evaluation import folds
from augment.selection import leakage, quotas
from augment.workspace import Workspace


@dataclass(frozen=True)
class Data:
    """Training pairs come in through `plus`, past the guard."""

    corpora: tuple[str, ...]
    labels: LabelSet
    guard: leakage.TextIndex
    train: list[Relation]
    dev: list[Relation]
    test: list[Relation]
    leaked: int = 0
    dataset: str | None = None
    unrelated: Sequence[Relation] = ()
    """Examples of pairs that have no relation."""

    def plus(self, relations: Sequence[Relation], dataset: str | None = None) -> "Data":
        usable = hierarchy.in_label_set(relations, self.labels)
        safe = [r for r in usable if r.split == "train" and r not in self.guard]
        leaked = self.leaked + len(usable) - len(safe)
        return replace(self, train=self.train + safe, leaked=leaked, dataset=dataset)

    def plus_rejections(self, workspace: Workspace) -> "Data":
        """With the pairs that the team has found to have no relation."""
        with workspace.reading() as session:
            rejected = unrelated.pairs(session, quotas.rules(workspace))
        safe = [pair for pair in rejected if pair not in self.guard]
        return replace(self, unrelated=[*self.unrelated, *safe])

    @property
    def development(self) -> list[Relation]:
        """The natural relations that advice may rest on: all but the test part."""
        return [relation for relation in self.train + self.dev if relation.natural]


def gather(
    workspace: Workspace,
    names: Sequence[str],
    labels: LabelSet,
    guard: leakage.TextIndex | None = None,
) -> Data:
    relations = [relation for name in names for relation in corpora.load(workspace, name)]
    dev, test = (corpora.natural_part(relations, split, labels) for split in ("dev", "test"))
    data = Data(tuple(names), labels, guard or leakage.held_out(workspace), [], dev, test)
    data = data.plus([r for r in relations if r.split == "train" and (r.natural or r.stripped)])
    if names and not data.train:
        raise UserError(
            f"All the training text of {', '.join(names)} is also dev or test text of an imported "
            f"corpus. Delete the corpus that repeats it from {workspace.corpora.path}."
            if data.leaked
            else f"{', '.join(names)} has no implicit training relations. Import it with --splits."
        )
    examples = (
        r for name in names for r in corpora.unrelated(workspace, name) if r.split == "train"
    )
    return replace(
        data, unrelated=[relation for relation in examples if relation not in data.guard]
    )


def cross_validation(
    workspace: Workspace, names: Sequence[str], labels: LabelSet, by: folds.Unit, *, test: bool
) -> Iterator[Data]:
    """Folds over the corpora's natural relations, each with a guard of its own."""
    splits: tuple[Split, ...] = ("train", "dev", "test") if test else ("train", "dev")
    others = leakage.held_out(workspace, but=names, free=splits)
    relations = [relation for name in names for relation in corpora.load(workspace, name)]
    natural = [r for split in splits for r in corpora.natural_part(relations, split, labels)]
    if not natural:
        raise UserError(f"{', '.join(names)} has only test data, which is used only if asked for.")
    for train, dev, scored in folds.folds(natural, by):
        # Neighbouring examples share a sentence. Cai's folds allow that, so these do too.
        guard = leakage.TextIndex.of(dev + scored if by != "example" else [])
        guard |= others
        fold = Data(tuple(names), labels, guard, [], dev, scored)
        yield fold.plus([msgspec.structs.replace(relation, split="train") for relation in train])


def development_folds(relations: Sequence[Relation]) -> Iterator[tuple[list[int], list[int]]]:
    """Five folds by document, each as the rows to train on and the rows to score."""
    for rows in folds.parts(relations, "document", 5):
        scored = [relations[row] for row in rows]
        guard = leakage.TextIndex.of(scored, (relation.document for relation in scored))
        if not (train := [row for row, relation in enumerate(relations) if relation not in guard]):
            raise UserError("The corpus's documents repeat each other, so no fold can be held out.")
        yield train, rows
