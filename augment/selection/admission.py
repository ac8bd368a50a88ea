"""Choosing which pairs people are asked to label, and in what order."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from math import ceil

import msgspec
from msgspec.structs import replace
from sqlalchemy.orm import Session

from augment.annotator.queue import batches, intake, progress, reserved
from augment.annotator.settings import Rules
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation, draw
from augment.discourse.text import words
from augment.extraction.passages import pair_id
from augment.selection import leakage, quotas
from augment.selection.yields import Yields
from augment.workspace import Workspace

VARIETY = 0.9
"""Each earlier pair of a sense from the same document costs a pair this factor of its score."""
SPARE = 0.3
"""This share more pairs are reviewed than there is room for."""


class Supply(msgspec.Struct):
    mined: int = 0
    want: int = 0
    queued: int = 0


class Intake(msgspec.Struct):
    """What became of the pairs that were offered to the queue."""

    batch: str | None = None
    """The name of those that were queued, for `withdraw`."""
    mined: int = 0
    queued: int = 0
    sampled: int = 0
    """Of those queued, the natural pairs drawn at random, which rounds are judged on."""
    suggested: int = 0
    """Of those queued, the natural pairs that a model chose."""
    scanned: int = 0
    """How many natural pairs it chose them from."""
    reserved: int = 0
    """Of those queued, the dev and test pairs."""
    already_queued: int = 0
    held_out: int = 0
    """Training pairs that were left out because their text is dev or test text."""
    senses: dict[str, Supply] = {}


def enqueue(
    workspace: Workspace,
    pairs: Iterable[Relation],
    stem: str = "pairs",
    review: Callable[[list[Relation]], Iterable[Relation]] | None = None,
    into: Intake | None = None,
) -> Intake:
    """Queue the best pairs of each low-resource sense, as far as its quota has room.

    A pair with no sense has no quota, and is always queued. The queue is not ranked again.

    Args:
        workspace: Whose queue to add to.
        pairs: Training pairs. A sense may be spelt in any way that `import_corpus` reads.
        stem: What the batch's name starts with.
        review: Is shown the pairs that are about to be queued under a sense, with some to spare,
            and returns those that stand up. It may change them.
        into: What an earlier call returned, to add to its batch and its counts.

    Returns:
        How many were queued, by sense, and why the others were not.

    Example:
        >>> pair = Relation(arg1="The ferry stayed in port.", arg2="The wind was too strong.")
        >>> enqueue(Workspace(), [pair]).queued
        1
    """
    rules, guard = quotas.rules(workspace), leakage.held_out(workspace)
    result = into or Intake()
    result.senses = {sense: Supply(want=want) for sense, want in rules.want.items()} | result.senses
    with workspace.reading() as session:
        known, before = intake.keys(session), progress.by_sense(session, rules).senses
    yields = Yields.of(workspace)
    entries: list[intake.Entry] = []
    candidates: dict[tuple[str, bool], list[Relation]] = defaultdict(list)
    earlier: Counter[tuple[str, bool]] = Counter()
    for pair in map(_standardised, pairs):
        sense = _expected(pair)
        supply = result.senses.setdefault(sense, Supply()) if sense else Supply()
        supply.mined += 1
        result.mined += 1
        if pair.id in known:
            result.already_queued += 1
            earlier[sense, pair.suggested] += 1
        elif sense and not supply.want:
            continue
        elif pair in guard:
            result.held_out += 1
        elif not sense:
            entries.append(intake.Entry(pair))
        else:
            rivals = candidates[sense, pair.suggested]
            rivals.append(pair)
            if len(rivals) > 3 * supply.want:  # Memory must not grow with the input.
                rivals[:] = ranked(rivals, sense, yields)[: _with_spares(supply.want)]
    if not (candidates or entries):
        return result

    def best(sense: str, suggested: bool, most: int) -> list[Relation]:
        return ranked(candidates[sense, suggested], sense, yields)[:most]

    def room(row: progress.SenseProgress, sense: str, suggested: bool) -> int:
        """Suggested pairs teach more, so only their like keep them out."""
        return max(0, row.want - row.curated - (earlier[sense, True] if suggested else row.queued))

    if review:
        rooms = {(sense, kind): room(before[sense], sense, kind) for sense, kind in candidates}
        shortlist = [p for key, most in rooms.items() for p in best(*key, _with_spares(most))]
        candidates.clear()
        for pair in review(shortlist):
            if pair.id not in known and pair not in guard:
                candidates[_expected(pair), pair.suggested].append(pair)

    with workspace.writing() as session:
        for sense, row in progress.by_sense(session, rules).senses.items():
            chosen = [
                p for kind in (True, False) for p in best(sense, kind, room(row, sense, kind))
            ]
            # A pair's position is how many examples its sense will have with it, so the sense
            # with fewest is served next. One that labels seldom bear out has to wait longer.
            numbered = enumerate(chosen, row.have + row.queued + row.curated)
            delay = yields.retention(sense) ** -2
            entries += [intake.Entry(pair, sense, n * delay) for n, pair in numbered]
        return admit(session, entries, rules, stem, result)


def _with_spares(room: int) -> int:
    return ceil(room * (1 + SPARE))


def enqueue_sample(
    workspace: Workspace, pairs: Sequence[Relation], stem: str, into: Intake
) -> None:
    """Without the pairs that a model had already chosen, a sample would lack rare senses."""
    if drawn := list(map(at_random, pairs)):
        enqueue(workspace, drawn, stem, into=into)
    if drawn and into.already_queued:
        with workspace.writing() as session:
            intake.move_to_sample(session, drawn)


def enqueue_own(workspace: Workspace, pairs: Sequence[Relation], sample: int) -> Intake:
    """Queue all of a user's pairs, whatever the quotas. Dev and test pairs are reserved.

    Of the natural ones that say nothing of how they were chosen, `sample` are drawn by lot.
    """
    rules, result = quotas.rules(workspace), Intake(mined=len(pairs))
    unexplained = (
        pair.id
        for pair in pairs
        if pair.natural and not (pair.senses or pair.suggested or "drawn" in pair.provenance)
        if pair.split == "train"
    )
    drawn = set(sorted(unexplained, key=lambda key: draw(key, "sample"))[:sample])
    with workspace.writing() as session:
        queued = intake.arguments(session)
        for pair in pairs:
            if queued.get(pair.id, own := (words(pair.arg1), words(pair.arg2))) != own:
                raise UserError(
                    f"Another pair in the queue has the id {pair.id!r}. Change this one's."
                )
        splits = {p.document: p.split for p in pairs if p.split != "train" and p.id not in queued}
        reserved.set_aside(session, splits)
        set_aside, entries = reserved.documents(session), []
        for position, pair in enumerate(pairs):
            if sense := _expected(pair):
                result.senses.setdefault(sense, Supply(want=rules.want.get(sense, 0))).mined += 1
            if pair.id in queued:
                result.already_queued += 1
            elif pair.split == "train" and pair.document in set_aside:
                result.held_out += 1
            else:
                pair = at_random(pair) if pair.id in drawn else pair
                entries.append(intake.Entry(pair, sense, position, False, pair.split != "train"))
        return admit(session, entries, rules, "pairs", result)


def admit(
    session: Session, entries: Iterable[intake.Entry], rules: Rules, stem: str, result: Intake
) -> Intake:
    """Queue `entries` as one batch, and count them in `result`."""
    batch = result.batch or batches.free_name(session, stem)
    for entry in intake.enqueue(session, entries, rules.settings, batch):
        result.batch = batch
        result.queued += 1
        result.reserved += entry.reserved
        result.sampled += entry.relation.drawn_at_random and not entry.reserved
        result.suggested += entry.relation.suggested
        if entry.sense:
            result.senses.setdefault(entry.sense, Supply()).queued += 1
    return result


def at_random(pair: Relation) -> Relation:
    return replace(pair, provenance={**pair.provenance, "drawn": "random"})


def _standardised(pair: Relation) -> Relation:
    shares = jsonl.standard_senses(pair.senses, f"The pair {pair.id or pair.arg1[:40]!r}")
    return replace(pair, id=pair.id or pair_id(pair), split="train", senses=shares)


def _expected(pair: Relation) -> str:
    """The level-2 sense that a pair is likely to have, if that is known."""
    return sense if pair.senses and "." in (sense := pair.main_sense) else ""


def ranked(pairs: Sequence[Relation], sense: str, yields: Yields) -> list[Relation]:
    """Likeliest to be a good example of `sense` first, without running through one document."""
    scores = {p.id: yields(p)[sense] * (p.confidence or 1) for p in pairs}
    earlier: Counter[str] = Counter()
    for pair in sorted(pairs, key=lambda p: -scores[p.id]):
        scores[pair.id] *= VARIETY ** earlier[pair.document]
        earlier[pair.document] += 1
    return sorted(pairs, key=lambda p: -scores[p.id])
