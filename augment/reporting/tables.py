"""The report's tables as data, which the page, LaTeX and CSV all print."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from augment.discourse import senses
from augment.model.analysis import learning_curves
from augment.model.analysis.errors import Analysis, Share
from augment.model.evaluation.comparison import Change, Spread
from augment.model.evaluation.metrics import Score
from augment.reporting.analyses import RunAnalysis
from augment.runs.results import TITLES, Result, Round

Value = str | float | None


class Cell(NamedTuple):
    text: str
    values: Mapping[str, Value]
    """For a program: unrounded, by what each adds to the column's title."""
    note: str = ""
    """In smaller type."""
    verdict: bool = False
    link: str = ""


class Table(NamedTuple):
    name: str
    caption: str
    """Stands alone in a paper, so it has all that a reader must be warned of."""
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def runs(subjects: Sequence[RunAnalysis], current: str | None) -> Table:
    def row(subject: RunAnalysis) -> list[Cell]:
        run, score = subject.run, subject.scores.get("level2")
        kinds = _kinds(run.model_labelled, run.simulated)
        corrected = "priors corrected" * bool(run.settings.prior_correction)
        return [
            _words(run.name, "current" * (run.name == current))._replace(link=f"#run-{run.name}"),
            _words(run.settings.preset, corrected),
            _words(", ".join(run.corpora)),
            _count(run.added, {"unreviewed": run.unreviewed} | kinds),
            _words(f"{score.n:,} {subject.split}" if score else "nothing"),
            *_scores(score),
        ]

    header = ["run", "preset", "corpus", "added", "scored on"]
    caption = "Scores on natural implicit relations, in percent, with 95% intervals over documents."
    measures = ["level-2 accuracy", "level-2 macro-F1"]
    return Table("runs", caption, header + measures, list(map(row, subjects)))


def rounds(history: Sequence[Round]) -> Table:
    header = ["round", "curated", "unreviewed", "scored on", *_CHANGE, "verdict", "made current"]
    rows = [
        [
            _words(one.run),
            _count(one.curated, _kinds(one.model_labelled, one.simulated)),
            _count(one.unreviewed),
            _scored_on(one, f"{one.n:,} {one.name}"),
            *_change(one.main.macro_f1),
            _verdict(one.verdict),
            _words("yes" if one.promoted else "no"),
        ]
        for one in history
    ]
    return Table("rounds", f"Level-2 macro-F1 in each round. {_POINTS}", header, rows)


def learning(curves: Sequence[learning_curves.Curve]) -> Table:
    header = ["sense", "examples", "F1 from ¼", "from ½", "from all", "per doubling", "diagnosis"]
    rows = [
        [
            _sense(curve.sense),
            _count(curve.examples),
            *(map(_percent, curve.f1) if curve.f1 else [_percent(None)] * 3),
            _points(curve.per_doubling)
            if curve.f1 and curve.examples >= learning_curves.FEW
            else _missing("too few"),
            _words(curve.diagnosis),
        ]
        for curve in sorted(curves, key=lambda curve: curve.examples)
    ]
    caption = "F1 in percent against training size, for a frozen encoder in five folds by document."
    return Table("learning", caption, header, rows)


def models(one: Round) -> Table:
    rows = [
        [
            _words(TITLES[arm]),
            *map(_spread, (scores.accuracy, scores.macro_f1)),
            _verdict(one.against[arm].verdict if arm in one.against else ""),
        ]
        for arm, scores in one.arms.items()
    ]
    caption = f"The models of {one.run} at level 2, in percent (± a deviation over seeds)"
    header = ["model", "accuracy", "macro-F1", "the retrained model is"]
    return Table(f"{one.run}-models", f"{caption}, {_basis(one)}", header, rows)


def changes(one: Round) -> Table:
    def row(title: str, added: int | None, scored: int, change: Change | None) -> list[Cell]:
        support = _count(scored) if change else _missing("absent")
        return [
            _words(title),
            _missing("") if added is None else _count(added),
            support,
            *_change(change),
        ]

    rows = [
        *(
            row(senses.short(s), one.added.get(s, 0), one.support[s], change)
            for s, change in one.main.f1.items()
        ),
        row("macro-F1", sum(one.added.values()), one.n, one.main.macro_f1),
        row("accuracy", None, one.n, one.main.accuracy),
    ]
    caption = f"F1 of {TITLES[one.reference]} and of {one.run}, {_basis(one)} {_POINTS}"
    if one.counted:
        caption += f" Macro-F1 is over {', '.join(map(senses.short, one.counted))}."
    return Table(f"{one.run}-changes", caption, ["F1", "added", "scored", *_CHANGE], rows)


def others(one: Round) -> Table:
    rows = [
        [_scored_on(other, other.scored_on), *_change(other.main.macro_f1), _verdict(other.verdict)]
        for other in one.others
    ]
    caption = f"Level-2 macro-F1 of {one.run} on other data. {_POINTS}"
    return Table(f"{one.run}-others", caption, ["macro-F1 on", *_CHANGE, "verdict"], rows)


class Errors(NamedTuple):
    """The tables on where one run goes wrong."""

    subject: RunAnalysis
    analysis: Analysis

    def all(self) -> Iterator[Table]:
        yield self.scores()
        yield from (self.confusion(n) for n in (1, 2, 3) if self.subject.scores[f"level{n}"])
        yield from (self.cues(), self.cue_free(), self.cases(), self.coherence())

    def scores(self) -> Table:
        level2 = self.subject.scores["level2"]
        rows = [
            [
                _sense(sense),
                _count(s.support) if s.support else Cell("absent", {"": 0}),
                _count(s.predicted),
                *map(_percent, (s.precision, s.recall, s.f1)),
            ]
            for sense, s in (level2.senses.items() if level2 else ())
        ]
        header = ["sense", "gold", "predicted", "precision", "recall", "F1"]
        return self._table("scores", "Level-2 scores in percent", header, rows)

    def confusion(self, level: int) -> Table:
        matrix = self.analysis.confusion(level)
        rows = [[_sense(gold), *map(_count, row.values())] for gold, row in matrix.items()]
        caption = f"Gold senses (rows) and predictions (columns) at level {level}"
        return self._table(
            f"confusion-{level}", caption, ["gold", *map(senses.short, matrix)], rows
        )

    def cues(self) -> Table:
        rows = [
            [_sense(sense), _words(title), _count(by_cue[0][side].of)]
            + [_share(sides[side])._replace(note="") for sides in by_cue]
            for sense, by_cue in self.analysis.cue_shares(self.subject.cues).items()
            for side, title in enumerate(("right", "wrong"))
        ]
        caption = "The share of each gold sense's right and wrong predictions that have a cue"
        return self._table("cues", caption, ["sense", "predicted", "n", *self.subject.cues], rows)

    def cue_free(self) -> Table:
        bare = self.analysis.score(self.subject.cue_free)
        parts = {
            "all": self.subject.scores["level2"],
            f"with none of these {len(self.subject.cues)} cues": bare,
        }
        rows = [[_words(title), _count(s.n), *_scores(s)] for title, s in parts.items() if s]
        caption = (
            f"Level 2 in percent, with 95% intervals, without cues ({', '.join(self.subject.cues)})"
        )
        return self._table("cue-free", caption, ["relations", "n", "accuracy", "macro-F1"], rows)

    def cases(self) -> Table:
        cases = self.analysis.level_cases()
        cases["all"] = list(map(sum, zip(*cases.values(), strict=True)))
        rows = [[_sense(sense), *map(_count, counts)] for sense, counts in cases.items()]
        header = ["sense", "both", "level 1 only", "level 2 only", "neither"]
        return self._table(
            "cases", "Relations by the levels that were predicted rightly", header, rows
        )

    def coherence(self) -> Table:
        shares = self.analysis.coherence()
        rows = []
        for upper, below in groupby(self.analysis.labels.level2, lambda s: senses.at_level(s, 1)):
            lead = [_sense(upper), _share(shares[upper])]
            for sense in below:
                rows.append([*lead, _sense(sense), _share(shares[sense])])
                lead = [cell._replace(text="", note="") for cell in lead]
        header = [
            "predicted at level 1",
            "level 2 coherent",
            "predicted at level 2",
            "level 1 coherent",
        ]
        caption = "How often the other level's prediction is on a predicted sense's branch"
        return self._table("coherence", caption, header, rows)

    def _table(self, name: str, caption: str, header: list[str], rows: list[list[Cell]]) -> Table:
        run, n = self.subject.run, len(self.analysis.relations)
        where = f"{n:,} {self.subject.split} relations of {', '.join(run.corpora)}"
        return Table(f"{run.name}-{name}", f"{caption}: {run.name} on {where}.", header, rows)


_CHANGE = ("before", "after", "change", "interval")
_POINTS = "Scores are in percent, and changes in points with a 95% interval."


def _basis(result: Result) -> str:
    return " ".join([f"on {result.scored_on}.", *result.basis.warnings])


def _kinds(model_labelled: int, simulated: int) -> dict[str, int]:
    return {"model-labelled": model_labelled, "simulated": simulated}


def _scored_on(result: Result, title: str) -> Cell:
    counted = _count(result.n, _kinds(result.basis.model_labelled, result.basis.simulated))
    return counted._replace(text=title, values={**counted.values, "": title})


def _words(text: str, note: str = "") -> Cell:
    return Cell(text, {"": text}, note)


def _sense(sense: str) -> Cell:
    return _words(senses.short(sense))


def _verdict(word: str) -> Cell:
    return _words(word)._replace(verdict=bool(word))


def _missing(text: str) -> Cell:
    return Cell(text, {"": None})


def _count(n: int, among: Mapping[str, int] = {}) -> Cell:
    return Cell(
        f"{n:,}", {"": n, **among}, ", ".join(f"{k:,} {kind}" for kind, k in among.items() if k)
    )


def _percent(share: float | None) -> Cell:
    return _missing("–") if share is None else Cell(f"{100 * share:.1f}", {"": 100 * share})


def _points(change: float) -> Cell:
    return Cell(f"{100 * change:+.1f}", {"": 100 * change})


def _share(part: Share) -> Cell:
    if not part.of:
        return _missing("–")
    share = 100 * part.count / part.of
    return Cell(f"{share:.0f}%", {"": share, "of": part.of}, f"of {part.of:,}")


def _spread(spread: Spread) -> Cell:
    deviation = None if spread.deviation is None else 100 * spread.deviation
    return Cell(f"{spread:%}", {"": 100 * spread.mean, "deviation": deviation})


def _ends(interval: Sequence[float] | None) -> dict[str, Value]:
    low, high = (100 * end for end in interval) if interval else (None, None)
    return {"low": low, "high": high}


def _scores(score: Score | None) -> Iterator[Cell]:
    if not score:
        yield from [_missing("–")] * 2
        return
    for value, interval in (
        (score.accuracy, score.accuracy_interval),
        (score.macro_f1, score.macro_f1_interval),
    ):
        cell, note = _percent(value), " to ".join(_percent(end).text for end in interval or ())
        yield Cell(cell.text, {**cell.values, **_ends(interval)}, note)


def _change(change: Change | None) -> list[Cell]:
    if not change:
        return [_missing("")] * 3 + [Cell("", _ends(None))]
    interval = Cell(change.bounds, _ends(change.interval))
    return [_percent(change.before), _percent(change.after), _points(change.gain), interval]
