"""Gold corpora kept in the workspace."""

from collections import Counter

from augment.workspace import Workspace
from discourse import senses
from discourse.formats import jsonl
from discourse.relation import Relation


def load(workspace: Workspace, name: str) -> list[Relation]:
    return jsonl.load(workspace.corpora.find(name) / "relations.jsonl")


def training_counts(workspace: Workspace) -> Counter[str]:
    """Implicit training relations per level-2 sense, over all imported corpora."""
    return Counter(
        senses.top(senses.roll_up(relation.senses, 2))
        for name in workspace.corpora.names()
        for relation in load(workspace, name)
        if relation.natural and relation.split == "train"
    )
