"""Which senses are short of examples, and how many pairs to add to each."""

from collections.abc import Mapping
from typing import NamedTuple

from augment.annotator.queue import progress
from augment.annotator.settings import Rules
from augment.corpus import corpora
from augment.discourse import senses
from augment.discourse.errors import unknown
from augment.workspace import Workspace
from augment.workspace.config import QuotaSettings

# Implicit relations in PDTB 3.0 (Cai, Table 1): the guide to what is rare until a corpus with
# training data has been imported.
PDTB3_COUNTS = {
    "Temporal.Synchronous": 539,
    "Temporal.Asynchronous": 1286,
    "Contingency.Cause": 5785,
    "Contingency.Cause+Belief": 202,
    "Contingency.Condition": 198,
    "Contingency.Purpose": 1352,
    "Comparison.Concession": 1494,
    "Comparison.Contrast": 983,
    "Comparison.Similarity": 31,
    "Expansion.Conjunction": 4376,
    "Expansion.Disjunction": 30,
    "Expansion.Equivalence": 336,
    "Expansion.Instantiation": 1533,
    "Expansion.Level-of-detail": 3361,
    "Expansion.Manner": 726,
    "Expansion.Substitution": 450,
}


def rules(workspace: Workspace) -> Rules:
    """The workspace's settings for labelling, with a quota for every sense in its label set."""
    have, labels = corpora.training_counts(workspace), workspace.label_set
    want = wanted(have or PDTB3_COUNTS, labels, workspace.config.quota)
    return Rules(workspace.config.annotation, labels, want, {sense: have[sense] for sense in want})


class Needs(NamedTuple):
    have: dict[str, int]
    """How many examples each sense has by now, the team's labels included."""
    quota_left: dict[str, int]
    """For the senses whose quota is not full, how many more pairs it takes."""


def needs(workspace: Workspace) -> Needs:
    with workspace.reading() as session:
        rows = progress.by_sense(session, rules(workspace)).senses
    have = {sense: row.examples for sense, row in rows.items()}
    return Needs(
        have, {s: row.want - row.curated for s, row in rows.items() if row.curated < row.want}
    )


def targets(workspace: Workspace) -> list[str]:
    """List the senses that have a quota."""
    return [sense for sense, want in rules(workspace).want.items() if want]


def wanted(
    counts: Mapping[str, int], labels: senses.LabelSet, settings: QuotaSettings
) -> dict[str, int]:
    below = settings.share * sum(counts.values()) if settings.below is None else settings.below
    want = {s: settings.add if counts.get(s, 0) < below else 0 for s in labels.level2}
    for name, quota in settings.senses.items():
        sense = senses.find(name)
        if sense is None or sense not in want:
            raise unknown("sense for [quota.senses]", name, map(senses.short, want))
        want[sense] = quota
    return want
