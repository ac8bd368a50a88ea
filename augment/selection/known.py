"""Pairs with known answers, made to look like the rest of the queue."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from augment.annotator.queue import intake
from augment.annotator.store.tables import Stream
from augment.corpus import corpora
from augment.discourse import senses, stripping
from augment.discourse.errors import UserError
from augment.discourse.relation import Relation, digest, draw
from augment.workspace import Workspace

MODELLED_ON = 5000
"""How many of the queue's pairs show what a real one looks like."""
MISLEADING = 0.25
"""The share of hints that are for another sense, as of 1,032 model-labelled stripped TED pairs."""
_PHRASES = ("Expansion.Manner", "Contingency.Purpose")
"""Within a sentence, Arg2 of these senses is seldom a clause that could stand alone."""


def add_known(workspace: Workspace, corpus: str, practice: int, gold: int) -> dict[str, int]:
    """Queue some of a corpus's one-sense training relations, rotating through the senses."""
    everything = corpora.load(workspace, corpus)
    per_sense: Counter[str] = Counter()
    entries = []
    candidates = corpora.natural_part(everything, "train", workspace.label_set)
    for relation in sorted(candidates, key=lambda r: (not _are_sentences(r), draw(r.id, "known"))):
        if len(senses.roll_up(relation.senses, 2)) == 1:
            per_sense[relation.main_sense] += 1
            entries.append(
                intake.Entry(relation, relation.main_sense, per_sense[relation.main_sense])
            )
    if not entries:
        raise UserError(f"{corpus} has no implicit training relation. Import it with --splits.")
    with workspace.reading() as session:
        real = intake.sample_of(session, MODELLED_ON)
    chosen = [
        entry._replace(relation=_disguised(entry.relation, corpus, everything, real))
        for entry in sorted(entries, key=lambda entry: entry.position)[: practice + gold]
    ]
    # With the senses in rotation, a gold pair's answer would follow from the one before.
    hidden = sorted(chosen[practice:], key=lambda entry: draw(entry.relation.id, "order"))
    with workspace.writing() as session:
        return {
            "practice": intake.add_known(session, chosen[:practice], Stream.PRACTICE),
            "gold": intake.add_known(session, hidden, Stream.GOLD),
        }


def _disguised(
    relation: Relation, corpus: str, everything: Sequence[Relation], real: Sequence[Relation]
) -> Relation:
    """With an id like any other, and with context and a hint as often as real pairs have them."""
    key = digest(corpus, relation.id)
    hints = defaultdict(list)
    for pair in real:
        if pair.stripped and pair.connective and pair.senses:
            hints[pair.main_sense].append(pair.connective)
    fitting, hinted = hints[relation.main_sense], sum(map(len, hints.values()))
    if not _are_sentences(relation):
        relation = stripping.tidied(relation, finite=relation.main_sense not in _PHRASES)
    relation = replace(relation, connective="")
    if fitting and draw(key, "hinted") * len(real) < hinted:
        others = [h for sense in hints if sense != relation.main_sense for h in hints[sense]]
        words = others if others and draw(key, "misleading") < MISLEADING else fitting
        hint = words[int(draw(key, "which") * len(words))]
        relation = replace(relation, connective=hint, stripped=True)
    if real and not any(pair.before or pair.after for pair in real):
        return replace(relation, id=key, before="", after="")
    if not (relation.before or relation.after):
        relation = _in_context(relation, [r for r in everything if r.document == relation.document])
    return replace(relation, id=key)


def _are_sentences(relation: Relation) -> bool:
    """As the queue's natural pairs are. Mined pairs have been tidied to look so."""
    return all(arg[:1].isupper() and arg[-1] in ".?!" for arg in (relation.arg1, relation.arg2))


def _in_context(relation: Relation, document: Sequence[Relation]) -> Relation:
    """A corpus does not keep its training text, so that is pieced together from its relations."""
    if not (relation.arg1_spans and relation.arg2_spans):
        return relation
    own = relation.arg1_spans + relation.arg2_spans
    pieces = {
        spans[0]: text
        for r in document
        for spans, text in ((r.arg1_spans, r.arg1), (r.arg2_spans, r.arg2))
        if len(spans) == 1 and r.split == "train"
    }
    before, after, reached = "", "", 0
    for (start, end), text in sorted(pieces.items(), key=lambda item: (item[0][0], -item[0][1])):
        if start >= reached and end <= min(own)[0]:
            before, reached = f"{before}{text} ", end
        elif start >= max(reached, max(own)[1]):
            after, reached = f"{after} {text}", end
    gap = ((len(before), len(before)),)
    placed = replace(relation, arg1_spans=gap, arg2_spans=gap, connective_spans=())
    found = stripping.with_context(placed, before + after)
    return replace(relation, before=found.before, after=found.after)
