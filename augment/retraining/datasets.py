"""Curated datasets: immutable, and named by their content."""

from collections import Counter
from datetime import date

import msgspec

from augment.annotator import curation
from augment.annotator.agreement import sources
from augment.annotator.agreement.alpha import Votes, alpha
from augment.annotator.agreement.estimate import Estimate
from augment.annotator.answers import labels
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation, digest
from augment.selection import leakage, quotas
from augment.workspace import Workspace, records


class NothingCurated(UserError):
    pass


class Manifest(msgspec.Struct, kw_only=True):
    id: str
    created: date
    policy: curation.Policy
    label_set: str
    pairs: int
    suggested: int = 0
    """Of the pairs, those that never had a connective."""
    senses: dict[str, int]
    sources: dict[str, int]
    methods: dict[str, int]
    origins: dict[str, int]
    """The votes behind the pairs, by where they came from: `web`, `labelstudio` or `simulated`."""
    annotators: int
    alpha: Estimate
    """On the random slice, before any pair was left out or adjudicated."""
    left_out: dict[str, int]


def curate(workspace: Workspace, policy: curation.Policy = "adjudicated") -> Manifest:
    """Freeze the labels as they stand. The same labels give the same dataset."""
    with workspace.reading() as session:
        curated, left_out = curation.curate(session, quotas.rules(workspace), policy)
        table = sources.from_database(session)
    if curated:
        with workspace.writing() as session:
            labels.note_finished(session, quotas.rules(workspace))
    guard = leakage.held_out(workspace)
    relations = [relation for relation in curated if relation not in guard]
    left_out += Counter({"in a corpus's dev or test text": len(curated) - len(relations)})
    if not relations:
        why = ", ".join(f"{reason}: {n:,}" for reason, n in left_out.items()) or "none is labelled"
        raise NothingCurated(
            f"No pair has agreed labels yet ({why}). Label some with `augment serve`."
        )
    name = jsonl.fingerprint(relations)[:12]
    if name not in workspace.datasets.names():
        votes = [vote for relation in relations for vote in relation.provenance["votes"]]
        summary = Manifest(
            id=name,
            created=date.today(),
            policy=policy,
            label_set=workspace.label_set.name,
            pairs=len(relations),
            suggested=sum(relation.suggested for relation in relations),
            senses=dict(Counter(pair.main_sense for pair in relations).most_common()),
            sources=Counter(relation.source for relation in relations),
            methods=Counter(relation.provenance["method"] for relation in relations),
            origins=Counter(vote["origin"] for vote in votes),
            annotators=len({vote["annotator"] for vote in votes}),
            alpha=alpha(Votes.of(table)),
            left_out=left_out,
        )
        with staged(workspace.datasets.new(name)) as draft:
            records.save(summary, draft / "manifest.json")
            jsonl.write(relations, draft / "relations.jsonl")
    return msgspec.structs.replace(manifest(workspace, name), left_out=left_out)


def manifest(workspace: Workspace, name: str) -> Manifest:
    return records.load(workspace.datasets.find(name) / "manifest.json", Manifest)


def load(workspace: Workspace, name: str) -> list[Relation]:
    path = workspace.datasets.find(name) / "relations.jsonl"
    if digest(path.read_bytes().decode(errors="replace"))[:12] != name:
        raise UserError(f"{path} has been changed. Delete its folder and run `augment curate`.")
    return jsonl.load(path)
