"""Choosing which pairs people are asked to label, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from augment.annotator.queue import intake, progress
from augment.annotator.store.tables import Stream
from augment.corpus import corpora
from augment.discourse import senses
from augment.discourse.errors import UserError
from augment.discourse.relation import Relation, digest
from augment.selection import leakage, quotas
from augment.workspace import Workspace

VARIETY = 0.9
"""Each earlier pair of a sense from the same document costs a pair this factor of its score."""


class Supply(msgspec.Struct):
    mined: int = 0
    want: int = 0
    queued: int = 0


class Intake(msgspec.Struct):
    mined: int = 0
    queued: int = 0
    suggested: int = 0
    """Of those queued, the pairs that never had a connective."""
    already_queued: int = 0
    held_out: int = 0
    """Pairs of wanted senses whose text is in a corpus's dev or test part."""
    senses: dict[str, Supply] = {}


def enqueue(workspace: Workspace, pairs: Iterable[Relation]) -> Intake:
    """Queue the best pairs of each low-resource sense, as far as its quota has room."""
    rules, guard = quotas.rules(workspace), leakage.held_out(workspace)
    result = Intake(senses={sense: Supply(want=want) for sense, want in rules.want.items()})
    with workspace.reading() as session:
        known = intake.keys(session)
    candidates: dict[tuple[str, bool], list[Relation]] = defaultdict(list)
    for pair in pairs:
        sense = pair.main_sense
        supply = result.senses.setdefault(sense, Supply())
        supply.mined += 1
        result.mined += 1
        if pair.id in known:
            result.already_queued += 1
        elif supply.want and pair in guard:
            result.held_out += 1
        elif supply.want:
            rivals = candidates[sense, pair.suggested]
            rivals.append(pair)
            if len(rivals) > 3 * supply.want:  # Memory must not grow with the input.
                rivals[:] = ranked(rivals, sense)[: supply.want]
    if not candidates:
        return result

    with workspace.writing() as session:
        entries = []
        for sense, row in progress.by_sense(session, rules).senses.items():
            underway = row.queued + row.curated
            # Suggested pairs teach more, so stripped ones that are waiting do not keep them out.
            suggested = ranked(candidates[sense, True], sense)[: max(0, row.want - row.curated)]
            stripped = ranked(candidates[sense, False], sense)[: max(0, row.want - underway)]
            chosen = suggested + stripped
            result.suggested += len(suggested)
            # A pair's position is how many examples its sense will have with it, so the sense
            # with fewest is always served next.
            entries += [
                intake.Entry(pair, sense, n) for n, pair in enumerate(chosen, row.have + underway)
            ]
            result.senses.setdefault(sense, Supply()).queued = len(chosen)
        result.queued = intake.enqueue(session, entries, rules.settings)
    return result


def ranked(pairs: Sequence[Relation], sense: str) -> list[Relation]:
    """Likeliest to be a good example of `sense` first, without running through one document."""
    scores = {p.id: senses.roll_up(p.senses, 2)[sense] * (p.confidence or 1) for p in pairs}
    earlier: Counter[str] = Counter()
    for pair in sorted(pairs, key=lambda p: -scores[p.id]):
        scores[pair.id] *= VARIETY ** earlier[pair.document]
        earlier[pair.document] += 1
    return sorted(pairs, key=lambda p: -scores[p.id])


def add_known(workspace: Workspace, corpus: str, practice: int, gold: int) -> dict[str, int]:
    """Queue some of a corpus's one-sense training relations, taking each sense in turn."""
    turns: Counter[str] = Counter()
    entries = []
    relations = corpora.natural(workspace, corpus, "train")
    for relation in sorted(relations, key=lambda r: intake.draw(r.id, "known")):
        if len(senses.roll_up(relation.senses, 2)) == 1:
            sense = relation.main_sense
            turns[sense] += 1
            # Its id must look like any other pair's, or it would give a gold pair away.
            disguised = msgspec.structs.replace(relation, id=digest(corpus, relation.id))
            entries.append(intake.Entry(disguised, sense, turns[sense]))
    if not entries:
        raise UserError(f"{corpus} has no implicit training relation. Import it with --splits.")
    entries.sort(key=lambda entry: entry.position)
    with workspace.writing() as session:
        return {
            "practice": intake.add_known(session, entries[:practice], Stream.PRACTICE),
            "gold": intake.add_known(session, entries[practice:][:gold], Stream.GOLD),
        }
