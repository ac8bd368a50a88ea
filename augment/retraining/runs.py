"""Training a model in a workspace, keeping it as a run, and scoring it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import msgspec

from augment.corpus import corpora
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track, silent
from augment.discourse.relation import Relation, Split
from augment.model import hierarchy
from augment.model.classifier import Classifier
from augment.model.evaluation import baselines, metrics
from augment.model.settings import Settings, configure
from augment.model.training.trainer import Trainer, is_main_process
from augment.publishing import cards
from augment.retraining import datasets
from augment.selection import leakage, ordering
from augment.workspace import Workspace, records


@dataclass(frozen=True)
class Data:
    """What a model learns from. Training pairs come in through `plus`, past the guard."""

    corpora: tuple[str, ...]
    train: list[Relation]
    dev: list[Relation]
    test: list[Relation]
    guard: leakage.TextIndex
    leaked: int = 0
    dataset: str | None = None

    def plus(self, relations: Sequence[Relation], dataset: str | None = None) -> "Data":
        safe = [relation for relation in relations if relation not in self.guard]
        leaked = self.leaked + len(relations) - len(safe)
        return replace(self, train=self.train + safe, leaked=leaked, dataset=dataset)


class Run(msgspec.Struct, kw_only=True):
    name: str
    settings: Settings
    corpora: tuple[str, ...]
    dataset: str | None
    started_from: str | None
    hashes: dict[str, str]
    natural: int
    added: int
    """Training pairs that were mined; `unreviewed` and `simulated` are among them."""
    unreviewed: int
    simulated: int
    leaked: int
    """Training pairs that were left out because their text is in a dev or test part."""
    cut: int
    """Training pairs with an argument longer than `max_tokens`."""
    label_counts: list[float]
    """How much of the natural training data each level-3 sense has, for the baselines."""
    scores: dict[str, dict[str, metrics.Score | None]]


def settings_for(workspace: Workspace, preset: str, changes: Mapping[str, Any]) -> Settings:
    """The preset, under the workspace's `[training]` section, under `changes`."""
    label_set = "costa" if preset.startswith("costa") else workspace.config.label_set
    return configure(preset, {"label_set": label_set, **workspace.config.training, **changes})


def usable(workspace: Workspace, names: Sequence[str], settings: Settings) -> list[Relation]:
    relations = (relation for name in names for relation in corpora.load(workspace, name))
    return hierarchy.in_label_set(
        (r for r in relations if (r.natural or r.stripped) and r.split != "test2"), settings.labels
    )


def gather(workspace: Workspace, names: Sequence[str], settings: Settings) -> Data:
    relations = usable(workspace, names, settings)
    dev, test = ([r for r in relations if r.natural and r.split == s] for s in ("dev", "test"))
    data = Data(tuple(names), [], dev, test, leakage.held_out(workspace))
    data = data.plus([relation for relation in relations if relation.split == "train"])
    if not data.train:
        raise UserError(
            f"All the training text of {', '.join(names)} is also dev or test text of an imported "
            f"corpus. Delete the corpus that repeats it from {workspace.corpora.path}."
            if data.leaked
            else f"{', '.join(names)} has no implicit training relations. Import it with --splits."
        )
    return data


def train(
    workspace: Workspace,
    corpus: str | Sequence[str],
    settings: Settings | None = None,
    *,
    dataset: str | None = None,
    name: str | None = None,
    start: str | None = None,
    track: Track = silent,
) -> Run:
    """Train on one corpus or several, plus a curated dataset, from the run `start` if given.

    A workspace's first model becomes its current one, and ranks the queue.
    """
    settings = settings or settings_for(workspace, "fast", {})
    data = gather(workspace, [corpus] if isinstance(corpus, str) else corpus, settings)
    if dataset:
        data = data.plus(datasets.load(workspace, dataset), dataset)
    target = workspace.runs.new(name or free_name(workspace, settings.preset))
    trainer = Trainer(workspace.cache, track, workspace.runs.find(start) if start else None)
    run = save(target, trainer.train(settings, data.train, data.dev), data, trainer)
    if is_main_process() and not workspace.current_run:
        ordering.rank(workspace, run.name, track)
    return run


def free_name(workspace: Workspace, stem: str) -> str:
    taken = workspace.runs.names()
    return next(name for number in count(1) if (name := f"{stem}-{number}") not in taken)


def save(
    target: Path, classifier: Classifier, data: Data, trainer: Trainer, **extras: object
) -> Run:
    """Score the model and write its folder. `extras` become JSON files in it."""
    labels = classifier.settings.labels
    parts = {split: rows for split, rows in (("dev", data.dev), ("test", data.test)) if rows}
    predicted = {s: classifier.probabilities(parts[s], trainer.cache, trainer.track) for s in parts}
    added = [r for r in data.train if r.stripped or r.suggested]
    natural = [r for r in data.train if not (r.stripped or r.suggested)]
    run = Run(
        name=target.name,
        settings=classifier.settings,
        corpora=data.corpora,
        dataset=data.dataset,
        started_from=trainer.start.name if trainer.start else None,
        hashes={s: jsonl.fingerprint(r) for s, r in {"train": data.train, **parts}.items()},
        natural=len(natural),
        added=len(added),
        unreviewed=sum(not relation.origins for relation in added),
        simulated=sum("simulated" in relation.origins for relation in added),
        leaked=data.leaked,
        cut=sum(classifier.encoder.tokenise(relation).cut for relation in data.train),
        label_counts=baselines.leaf_counts(natural or added, labels).tolist(),
        scores={split: metrics.evaluate(parts[split], predicted[split], labels) for split in parts},
    )
    if is_main_process():
        with staged(target) as draft:
            classifier.save(draft)
            seen = leakage.TextIndex.of(data.train)
            if trainer.start:
                seen |= leakage.TextIndex.load(trainer.start / "trained-on.npy")
            seen.save(draft / "trained-on.npy")
            for split, relations in parts.items():
                rows = zip(relations, classifier.named(predicted[split]), strict=True)
                lines = ({"id": r.id, "senses": r.senses, **levels} for r, levels in rows)
                jsonl.write(lines, draft / f"predictions-{split}.jsonl")
            for stem, record in {"run": run, **extras}.items():
                records.save(record, draft / f"{stem}.json")
            (draft / "README.md").write_text(cards.model_card(run), encoding="utf-8")
    return run


class Evaluation(msgspec.Struct):
    level1: metrics.Score | None
    level2: metrics.Score | None
    level3: metrics.Score | None
    baselines: dict[str, dict[str, metrics.Score | None]]
    top_k: dict[int, float]
    """How often a level-2 gold sense is among the model's k likeliest."""
    outside_label_set: int
    seen_in_training: int
    """These two count the relations that were not scored."""


def evaluate(
    workspace: Workspace, name: str, corpus: str, split: Split = "test", track: Track = silent
) -> Evaluation:
    folder = workspace.runs.find(name)
    run = records.load(folder / "run.json", Run)
    labels = run.settings.labels
    natural = [r for r in corpora.load(workspace, corpus) if r.natural and r.split == split]
    relations = covered = hierarchy.in_label_set(natural, labels)
    # A corpus that arrived after the run was not there for the guard to keep out of it.
    guarded = run.hashes.get(split) == jsonl.fingerprint(covered)
    if split != "train" and (run.started_from or not guarded):
        seen = leakage.TextIndex.load(folder / "trained-on.npy")
        relations = [relation for relation in covered if relation not in seen]
    if not relations:
        reason = f" that {name} was not trained on" if covered else ""
        raise UserError(f"The {split} part of {corpus} has no implicit relation{reason}.")
    predicted = Classifier.load(folder).probabilities(relations, workspace.cache, track)
    trivial = baselines.predictions(run.label_counts, labels, len(relations))
    gold = hierarchy.targets(relations, labels)[2]
    return Evaluation(
        **metrics.evaluate(relations, predicted, labels),
        baselines={kind: metrics.evaluate(relations, p, labels) for kind, p in trivial.items()},
        top_k={k: metrics.top_k_agreement(predicted[2], gold, k) for k in (1, 3, 5)},
        outside_label_set=len(natural) - len(covered),
        seen_in_training=len(covered) - len(relations),
    )


def predict(
    workspace: Workspace, name: str, file: Path, output: Path, track: Track = silent
) -> int:
    """Write each line of `file` to `output` with its probabilities. Returns how many."""
    folder = workspace.runs.find(name)
    lines, relations = [], []
    for place, record in jsonl.records(file):
        needed = {k: v for k, v in record.items() if k.lower() in ("arg1", "arg2", "arg2_first")}
        relation = jsonl.to_relation(needed, place)
        if not (relation.arg1.strip() and relation.arg2.strip()):
            raise UserError(f"{place} has an empty argument. Fill it in, or remove the line.")
        lines.append(record)
        relations.append(relation)
    if not lines:
        raise UserError(f'{file} is empty. It needs lines such as {{"arg1": "…", "arg2": "…"}}.')
    predictions = Classifier.load(folder).predict(relations, workspace.cache, track)
    jsonl.write((line | levels for line, levels in zip(lines, predictions, strict=True)), output)
    return len(lines)
