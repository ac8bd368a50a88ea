"""Natural pairs that a model thinks have a sense that is wanted."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Self

import numpy as np
from msgspec.structs import replace

from augment.annotator.queue import intake, reserved
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model import skimming
from augment.model.classifier import Classifier
from augment.model.hierarchy import Matrix
from augment.model.skimming import Rows
from augment.selection import admission, quotas, scans
from augment.workspace import Workspace

LEAST_LIKELY = 0.3
"""A pair is suggested if the wanted senses together have this probability."""
FIRST_READ, AT_ONCE = 2000, 2048
MISSED = 0.08
"""Reading stops when guesses at a full read choose only this share of unread pairs."""
THOROUGH, QUICK = [24] * 30, [4, 4]
"""How many guesses are made in each pass over a scan, for `extract` and for a ranking."""
FRESH = 60
"""How many pairs of a sense each ranking looks for in the scanned text."""


@dataclass
class Suggester:
    workspace: Workspace
    model: Classifier
    name: str
    """What the pairs will say that they were suggested by."""
    track: Track = silent

    def __post_init__(self) -> None:
        self._senses = self.model.settings.labels.level2
        room = quotas.needs(self.workspace).room
        self._room = {self._senses.index(s): n for s, n in room.items() if s in self._senses}

    @classmethod
    def of(cls, workspace: Workspace, run: str, track: Track = silent) -> Self:
        model = Classifier.load(workspace.runs.find(run))
        return cls(workspace, model, run, track)

    def scan(
        self, pairs: Iterable[Relation], into: admission.Intake, stem: str, scheduler: str | None
    ) -> None:
        """Skim `pairs`, keep them for later models, and queue this one's choice."""
        if files := scans.skim(self.workspace, self.model.settings, pairs, scheduler):
            scan = scans.Scan(files)
            into.scanned = len(scan.ids)
            admission.enqueue(self.workspace, self.best(scan), stem, into=into)
            if into.batch:
                scans.keep(self.workspace, scan, into.batch)

    def among(self, pairs: Iterable[Relation]) -> Iterator[Relation]:
        """Every pair is read in full, and no quota applies."""
        waiting = iter(pairs)
        while some := list(islice(waiting, AT_ONCE)):
            answers = self._answers(some, None)
            rows = _chosen(answers, dict.fromkeys(self._room, len(some)))
            yield from (self._suggested(some[row], answers[row]) for row in rows)

    def best(
        self, scan: scans.Scan, most: int | None = None, passes: Sequence[int] = THOROUGH
    ) -> list[Relation]:
        """For each wanted sense, the likeliest pairs that nobody has started on.

        They may be waiting in the queue already, so asking again adds nothing.
        """
        room = {column: min(n, most or n) for column, n in self._room.items()}
        if not (room and len(free := self._free(scan))):
            return []
        sketches, answers = scan.sketches(free), np.zeros((len(free), len(self._senses) + 1), "f")

        def read(rows: Rows) -> None:
            for part in np.array_split(np.sort(rows), 1 + len(rows) // AT_ONCE):
                answers[part] = self._answers(scan.pairs(free[part]), self.workspace.cache)

        # Ids are digests, so the lowest are a random sample that stays the same.
        read(np.array(scan.ids)[free].argsort()[:FIRST_READ])
        for count in passes:
            choices = [_chosen(guess, room) for guess in skimming.guesses(sketches, answers, count)]
            if not len(missed := _most_missed(choices, answers)):
                break
            read(missed)
        rows = _chosen(answers, room)
        return list(map(self._suggested, scan.pairs(free[rows]), answers[rows]))

    def top_up(self) -> None:
        """Queue what this model likes best of all the text that was scanned."""
        for batch, scan in scans.kept(self.workspace):
            if pairs := self.best(scan, FRESH, QUICK):
                admission.enqueue(self.workspace, pairs, into=admission.Intake(batch))

    def _free(self, scan: scans.Scan) -> Rows:
        with self.workspace.reading() as session:
            taken, set_aside = intake.started_ids(session), reserved.documents(session)
        pairs = enumerate(zip(scan.ids, scan.documents, strict=True))
        rows = {key: row for row, (key, doc) in pairs if key not in taken and doc not in set_aside}
        return np.sort(np.fromiter(rows.values(), np.intp))

    def _answers(self, pairs: Sequence[Relation], cache: Path | None) -> Matrix:
        """Without the sentence before, which no sketch has room for. Ranking does read it."""
        bare = [replace(pair, before="") for pair in pairs]
        return self.model.outcomes(self.model.encoder.vectors(bare, cache, self.track))

    def _suggested(self, pair: Relation, answer: Matrix) -> Relation:
        column = max(self._room, key=answer.__getitem__)
        return replace(
            pair,
            senses={self._senses[column]: 1.0},
            confidence=round(float(answer[column]), 3),
            provenance={**pair.provenance, "suggested_by": self.name},
        )


def _chosen(answers: Matrix, room: Mapping[int, int]) -> Rows:
    """In order of rows. A pair goes under its likeliest wanted sense, and the surest fill it."""
    wanted = answers[:, list(room)]
    likely = np.flatnonzero(wanted.sum(1) >= LEAST_LIKELY)
    if not len(likely):
        return likely
    likely = likely[np.argsort(-wanted[likely].max(1), kind="stable")]
    top = wanted[likely].argmax(1)
    return np.sort(np.concatenate([likely[top == i][:n] for i, n in enumerate(room.values())]))


def _most_missed(choices: Sequence[Rows], answers: Matrix) -> Rows:
    """Unread rows that guesses chose most often, or none if few enough were chosen."""
    votes = np.bincount(np.concatenate(choices), minlength=len(answers))
    unread = np.where(answers.any(1), 0, votes)
    order = np.argsort(-unread, kind="stable")
    if unread.sum() <= MISSED * votes.sum():
        return order[:0]
    # Half of what is missed at a time, since each pair that is read improves the next guesses.
    return order[: unread[order].cumsum().searchsorted(unread.sum() / 2) + 1]
