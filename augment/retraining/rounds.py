"""A round of retraining: curate, gather, fit, compare, keep."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import msgspec

from augment.annotator import curation
from augment.annotator.queue import intake
from augment.discourse.errors import UserError
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation
from augment.model.settings import Settings
from augment.model.training.trainer import Trainer, is_main_process
from augment.retraining import cai as cais_protocol
from augment.retraining import choosing, datasets, gold, inputs, results, runs
from augment.retraining.data import Data, cross_validation, gather
from augment.retraining.results import RETRAINED, Round
from augment.retraining.settings import resolved
from augment.retraining.trial import Exam, Trial
from augment.selection import leakage
from augment.workspace import Workspace


def retrain(
    workspace: Workspace,
    corpus: str | Sequence[str] = (),
    settings: Settings | None = None,
    *,
    policy: curation.Policy | None = None,
    dataset: str | None = None,
    weak: bool | None = None,
    without: Literal["stripped", "natural"] | None = None,
    seeds: int | None = None,
    by: Literal["document", "section"] | None = None,
    test: bool = False,
    cai: bool = False,
    name: str | None = None,
    track: Track = silent,
) -> Round:
    """Train with and without the team's pairs, say whether they helped, and keep the best model.

    The verdict rests on the pairs that were drawn at random from the team's own text, in folds by
    document. The queue is not ranked again: call `rank` next.

    Args:
        workspace: Where the corpus and the labels are.
        corpus: The corpus or corpora that every model learns from. With none, the team's pairs
            are judged against the same pairs with their labels shuffled.
        settings: From `configure`; the `fast` preset by default.
        policy: How votes become a label, as for `curate`.
        dataset: A dataset to add, instead of the labels as they stand.
        weak: Whether to add the stripped pairs that nobody has answered. By default they are added
            if there are labelled pairs too.
        without: A kind of pair to leave out, for an ablation.
        seeds: How many seeds to train with.
        by: Also cross-validate over the corpus, by this unit.
        test: Also score on test data.
        cai: Also give the figures by Cai's protocol.
        name: What to call the run.
        track: Shows progress.

    Returns:
        The verdict, a sentence that explains it, and every model's scores.

    Example:
        >>> retrain(Workspace(), "gdtb").verdict
        'better'
    """
    settings = resolved(workspace, settings).for_rare_senses()
    target = workspace.runs.new(name or runs.free_name(workspace, "round"))
    names = [
        workspace.corpora.find(c).name for c in ([corpus] if isinstance(corpus, str) else corpus)
    ]
    guard = leakage.held_out(workspace)

    # Curate
    additions = _additions(workspace, guard, policy, dataset, weak)
    pairs = [p for p in additions.pairs if without != ("stripped" if p.stripped else "natural")]

    # Gather
    base = gather(workspace, names, settings.labels, guard)
    data = base.plus(pairs, additions.dataset).plus_rejections(workspace)
    if not (added := data.train[len(base.train) :]):
        raise UserError("There are no pairs to add. Queue some with `augment extract`.")
    sets = gold.available(workspace, base.labels, base.guard, base.corpora, test=test)
    exams = exams_on(workspace, sets, base, settings, by, test=test)

    # Fit
    trainer = Trainer(workspace.cache, track)
    # Where there are folds, each is a training of its own, so they already vary as seeds do.
    seeds = seeds or (3 if settings.epochs and all(len(e.folds) == 1 for e in exams) else 1)
    trial = Trial(trainer, settings, base, added, exams, seeds).fit()

    # Compare
    lead, others = results.leading([trial.result(exam.gold) for exam in exams])
    best = choosing.best(workspace, trial)
    labelled = gold.Basis.of(added)
    current = workspace.current_run
    if best:
        current = target.name if best.arm == RETRAINED else runs.free_name(workspace, "baseline")
    result = Round(
        **msgspec.structs.asdict(lead),
        summary="",
        run=target.name,
        finished=datetime.now(UTC),
        dataset=additions.dataset,
        policy=additions.policy,
        added=Counter(pair.main_sense for pair in added),
        curated=sum(bool(pair.origins) for pair in added),
        model_labelled=labelled.model_labelled,
        simulated=labelled.simulated,
        unreviewed=sum(not pair.origins for pair in added),
        left_out=additions.left_out,
        seeds=seeds,
        folds=by,
        others=others,
        cai=cais_protocol.figures(trainer, settings, base, added) if cai else None,
        promoted=current == target.name,
        current=current,
        notes=_notes(workspace, lead, test),
    )

    # Keep
    extras = {
        results.ROUND: result,
        runs.HELD_OUT: _held_out(trial),
        inputs.FILE: inputs.Inputs.of(trial, by, test=test, cai=cai),
    }
    runs.save(target, trial.models[RETRAINED][0], data, trainer, test=test, extras=extras)
    if best and result.current and is_main_process():
        if not result.promoted:
            model, own = trial.models[best.arm]
            folder = workspace.runs.new(result.current)
            runs.save(folder, model.corrected(best.strength), base.plus(own), trainer, test=test)
        workspace.current_run = result.current
    return result


class _Additions(NamedTuple):
    pairs: list[Relation]
    dataset: str | None = None
    policy: str | None = None
    left_out: dict[str, int] = {}  # noqa: RUF012


def _additions(
    workspace: Workspace,
    guard: leakage.TextIndex,
    policy: curation.Policy | None,
    dataset: str | None,
    weak: bool | None,
) -> _Additions:
    if policy and dataset:
        raise UserError("A dataset has been curated already. Give --policy or --dataset, not both.")
    with workspace.reading() as session:
        unreviewed = intake.unreviewed(session) if weak is not False else []
    try:
        made = (
            datasets.manifest(workspace, dataset)
            if dataset
            else datasets.curate(workspace, policy, guard=guard)
        )
    except datasets.NothingCurated as error:
        if weak:
            return _Additions(unreviewed)
        raise UserError(f"{error} Or add --weak, to train on unreviewed pairs.") from None
    curated = datasets.for_training(workspace, made.id)
    known = {pair.id for pair in curated}
    pairs = curated + [pair for pair in unreviewed if pair.id not in known]
    return _Additions(pairs, made.id, made.policy, made.left_out)


def exams_on(
    workspace: Workspace,
    sets: Sequence[gold.GoldSet],
    base: Data,
    settings: Settings,
    by: Literal["document", "section"] | None,
    *,
    test: bool,
) -> list[Exam]:
    """In the order in which they are asked for a verdict."""
    exams, trained = [], leakage.TextIndex.of(base.train)
    for found in sets:
        # The guard keeps dev and test text out of training. Nothing does that for other text.
        unseen = [r for r in found.relations if r.split != "train" or r not in trained]
        if unseen and (found := replace(found, relations=unseen)).name == gold.SAMPLE:
            exams.append(Exam.on_sample(found, base, settings))
        elif unseen:
            exams.append(Exam.unseen(found))
    if by and not base.corpora:
        raise UserError("--folds cross-validates over a corpus. Name one with --corpus.")
    if by:
        parts = list(cross_validation(workspace, base.corpora, base.labels, by, test=test))
        place = sum(exam.gold.name == gold.SAMPLE for exam in exams)
        exams.insert(place, Exam.in_folds(parts, by, test=test))
    if not exams:
        raise UserError(
            "There is nothing to compare on: no corpus has dev relations, and none of your random "
            "pairs is labelled. Label some, or try --folds document or --test."
        )
    return exams


def _held_out(trial: Trial) -> runs.HeldOut:
    """The sample as the folds predicted it, so that later rounds can be compared with this one."""
    senses = trial.base.labels.level2
    return {
        relation.id: dict(zip(senses, row.tolist(), strict=True))
        for found, _ in trial.exams
        if found.name == gold.SAMPLE
        for relation, row in zip(
            found.relations, trial.entrants(found)[RETRAINED].predicted, strict=True
        )
    }


def _notes(workspace: Workspace, lead: results.Result, test: bool) -> list[str]:
    notes = []
    if lead.name != gold.SAMPLE or not lead.counted:
        notes.append(
            "Too few of the pairs drawn at random from your own text have labels for a verdict on "
            "it. `augment extract` draws them, and they are served first."
        )
    if not test and (names := gold.unscored_corpora(workspace)):
        notes.append(f"Not scored, because all test data: {', '.join(names)}. --test scores it.")
    return notes
