"""Stricter tests for pairs that people will label: a doubtful one wastes two people's time."""

from discourse.relation import Relation
from extraction import grammar
from extraction.arguments import Proposal
from extraction.lexicon import Connective

WORDS = range(4, 61)
_UNFINISHED = frozenset(
    {"auxiliary", "clause", "negation", "adverb", "determiner", "subject", "conjunction", "to"}
)
_FOCUS = frozenset({"simply", "partly", "mainly", "precisely", "largely", "necessarily", "mostly"})
_FRAMING = frozenset({"start", "begin", "end", "close", "finish", "conclude", "mean", "started"})
_DEPENDENT = frozenset({"to", "preposition", "relative", "subordinator"})


def threshold(proposal: Proposal) -> float:
    """The least confidence. An adverbial that a comma sets off is seldom anything else."""
    sentence, _, end = proposal.connective
    set_off = proposal.entry.kind == "adverbial" and sentence.words[end : end + 1] in ([","], ["."])
    return 0.35 if set_off else 0.7


def is_plain_use(proposal: Proposal, spoken: bool) -> bool:
    """Whether the connective joins two complete thoughts, and could go without changing them."""
    entry, (sentence, start, _), position, shape, arg1, arg2 = proposal
    if spoken and entry.connective == "so" and start == 0:
        return False  # A speaker's opening "So" mostly just starts a new point.
    if arg2.end < len(sentence.words) and sentence.words[arg2.end] not in (";", "—", "--", ","):
        return False
    if shape != "earlier":
        return shape == "previous" or position == "start" or start <= 2
    if arg1.classes[-1] in _UNFINISHED or arg1.words[-1] in _FOCUS | _FRAMING:
        return False  # "The reason is because", "partly by", "I'll start by"
    if entry.kind in ("adverbial", "coordinator") and arg2.classes[0] != "pause":
        return arg2.classes[0] == "conjunction" and arg2.start < start
    # "I didn't leave because I was bored" may say that I did leave.
    negated = any(word.endswith("n't") or word in ("not", "never") for word in arg1.words)
    return arg2.classes[0] == "pause" or not (negated or sentence.words[-1] == "?")


def stands_alone(pair: Relation, entry: Connective) -> bool:
    """Whether each stripped argument makes sense by itself, as far as its words can show."""
    if "[" in pair.arg1 + pair.arg2 or pair.arg1.endswith("?"):
        return False
    if not all(len(argument.split()) in WORDS for argument in (pair.arg1, pair.arg2)):
        return False
    return _is_sentence(pair.arg1) and (not entry.finite or _is_sentence(pair.arg2))


def _is_sentence(text: str) -> bool:
    classes = [grammar.word_class(token) for token in grammar.tokens(text)]
    while classes and classes[0] in ("conjunction", "filler", "pause", "mark"):
        del classes[0]
    if not grammar.is_clause(classes):
        return False
    if classes[0] in ("auxiliary", "-ed"):
        return text.endswith("?")
    if classes[0] in _DEPENDENT:
        return "pause" in classes and grammar.is_clause(classes[classes.index("pause") :])
    # "The other guy, who asked for a budget" has a verb, but not a main one.
    relative = next((i for i, kind in enumerate(classes) if kind == "relative"), len(classes))
    return grammar.is_clause(classes[:relative])
