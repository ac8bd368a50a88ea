"""Which senses are short of examples, and how many pairs to add to each."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from augment.annotator.queue import progress
from augment.annotator.settings import Rules
from augment.corpus import corpora
from augment.discourse import senses
from augment.discourse.atomic import atomic_write
from augment.discourse.errors import UserError, unknown
from augment.discourse.files import read_text
from augment.selection import leakage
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


RARE = "rare"
"""In place of the senses to collect: whichever are low-resource."""


def set_targets(workspace: Workspace, names: str | Iterable[str]) -> list[str]:
    """Choose the senses to collect. Mining, the queue, training and the verdict follow them.

    Queued pairs of other senses keep their labels, and those without any are no longer served.

    Args:
        workspace: Which remembers them, in `targets.txt`.
        names: Level-2 senses, as a list or with commas. `rare` goes back to the default, which is
            every low-resource sense.

    Returns:
        The full names of the senses that have a quota now.

    Example:
        >>> set_targets(Workspace(), "Concession,Contrast")
        ['Comparison.Concession', 'Comparison.Contrast']
    """
    chosen = parse_targets(workspace, names)
    with atomic_write(workspace.targets_file) as draft:
        draft.write_text("".join(f"{sense}\n" for sense in chosen), encoding="utf-8")
    return targets(workspace)


def parse_targets(workspace: Workspace, names: str | Iterable[str]) -> tuple[str, ...]:
    """Spell the senses that a user named in full, in the label set's order. `rare` gives none."""
    listed = names if isinstance(names, str) else ",".join(names)
    spellings, level2 = listed.replace(",", " ").split(), workspace.label_set.level2
    if [name.lower() for name in spellings] == [RARE]:
        return ()
    for name in spellings:
        if senses.find(name) not in level2:
            raise unknown("level-2 sense", name, map(senses.short, level2))
    return tuple(sense for sense in level2 if sense in map(senses.find, spellings))


def named_targets(workspace: Workspace) -> tuple[str, ...]:
    """Return the senses that `set_targets` was given, or none if the default holds."""
    if not (file := workspace.targets_file).exists():
        return ()
    try:
        return parse_targets(workspace, read_text(file))
    except UserError as error:
        raise UserError(f"{file}: {error}") from None


def rules(workspace: Workspace, named: Sequence[str] | None = None) -> Rules:
    """Gather the settings for labelling, with a quota for every sense in the label set.

    `named` stands in for the workspace's own targets.
    """
    have, labels = corpora.training_counts(workspace), workspace.label_set
    named = named_targets(workspace) if named is None else named
    want = wanted(have or PDTB3_COUNTS, labels, workspace.config.quota, named)
    counts, held_out = (
        {sense: have[sense] for sense in want},
        partial(leakage.of_corpora, workspace),
    )
    return Rules(workspace.config.annotation, labels, want, counts, held_out)


class Needs(NamedTuple):
    have: dict[str, int]
    """How many examples each sense has by now, the team's labels included."""
    quota_left: dict[str, int]
    """For the senses whose quota is not full, how many more pairs it takes."""


def needs(workspace: Workspace, named: Sequence[str] | None = None) -> Needs:
    with workspace.reading() as session:
        rows = progress.by_sense(session, rules(workspace, named)).senses
    have = {sense: row.examples for sense, row in rows.items()}
    return Needs(
        have, {s: row.want - row.curated for s, row in rows.items() if row.curated < row.want}
    )


def targets(workspace: Workspace) -> list[str]:
    """List the senses that have a quota."""
    return [sense for sense, want in rules(workspace).want.items() if want]


def wanted(
    counts: Mapping[str, int],
    labels: senses.LabelSet,
    settings: QuotaSettings,
    named: Sequence[str] = (),
) -> dict[str, int]:
    """Give each sense its quota. If any are `named`, the others have none."""
    below = settings.share * sum(counts.values()) if settings.below is None else settings.below
    want = {s: settings.add if counts.get(s, 0) < below else 0 for s in labels.level2}
    for name, quota in settings.senses.items():
        sense = senses.find(name)
        if sense is None or sense not in want:
            raise unknown("sense for [quota.senses]", name, map(senses.short, want))
        want[sense] = quota
    if named:
        return {s: (want[s] or settings.add) if s in named else 0 for s in want}
    return want
