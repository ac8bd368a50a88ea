"""A small network that judges proposals from closed-class words and the shape of the arguments.

It has two outputs. *Right* is the chance that the connective is a discourse connective with
about these arguments, and becomes a pair's confidence. *Exact* is the chance that the boundaries
are the gold ones, and chooses between proposals. `fitting` makes the weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from augment.extraction import grammar
from augment.extraction.explicit.arguments import Part, Proposal

WEIGHTS = Path(__file__).with_name("boundaries.npz")
_LENGTHS = (0, 1, 2, 3, 4, 5, 5, 6, 6, 7, 7, 7, *[8] * 6, *[9] * 9, *[10] * 13, *[11] * 200)


def features(proposal: Proposal) -> list[str]:
    entry, (sentence, start, end), position, shape, arg1, arg2 = proposal
    left, right = _word(sentence.part(), start - 1), _word(sentence.part(), end)
    kinds = ["edge", *sentence.classes, "edge", "edge"]
    name, setting = entry.connective, f"{entry.kind} {position} {shape}"
    rest = sentence.part(end, arg2.end)
    return [
        name,
        setting,
        f"{name} {position} {shape}",
        f"{name} after {kinds[start]}",
        f"{name} before {kinds[end + 1]}",
        f"{name} before {right}",
        f"{entry.kind} {position} between {kinds[start]} {kinds[end + 1]}",
        f"after {left}",
        f"before {right}",
        f"before {kinds[end + 1]} {kinds[end + 2]}",
        f"lead-in {position} {shape} {grammar.is_clause(sentence.classes[arg2.start : start])}",
        f"opens with verb {grammar.is_clause(rest.classes[:4])}",
        f"sentence opens {shape} {kinds[1]}",
        f"{name} {position} {shape} after {left}",
        f"{name} then {kinds[end + 1]} {kinds[end + 2]}",
        f"{name} {shape} ends {sentence.words[-1] == '?'}",
        f"balance {shape} {_LENGTHS[arg1.end - arg1.start] - _LENGTHS[arg2.end - arg2.start]}",
        f"shared {shape} {min(3, len(_content(arg1) & _content(arg2)))}",
        *_describe("arg1", arg1, shape),
        *_describe("arg2", rest if position in ("start", "clause") else arg2, shape),
    ]


def _describe(name: str, part: Part, shape: str) -> list[str]:
    sentence, start, end = part
    classes, whole = part.classes, sentence.part()
    verbs = min(3, sum(map(grammar.VERBAL.__contains__, classes)))
    left_over = len(sentence.words) - end if name == "arg2" or shape == "later" else start
    return [
        f"{name} {shape} length {_LENGTHS[end - start]}",
        f"{name} {shape} leaves {_LENGTHS[left_over]}",
        f"{name} {shape} verbs {verbs} {'subject' in classes}",
        f"{name} pauses {min(4, classes.count('pause'))}",
        f"{name} fillers {min(2, classes.count('filler'))}",
        f"{name} opens {_word(whole, start)}",
        f"{name} opens {' '.join(classes[:2])}",
        f"{name} {shape} closes {_word(whole, end - 1)}",
        f"{name} {shape} then {_word(whole, end)}",
        f"{name} {shape} then {' '.join(sentence.classes[end + 1 : end + 3])}",
    ]


def _content(part: Part) -> set[str]:
    return {word for word in part.words if len(word) > 3 and word not in grammar.WORD_CLASS}


def _word(whole: Part, index: int) -> str:
    """The token if it is punctuation or a closed-class word, else its class."""
    if not 0 <= index < whole.end:
        return "edge"
    word, kind = whole.sentence.words[index], whole.sentence.classes[index]
    return (
        word
        if kind in ("pause", "mark") or (word in grammar.WORD_CLASS and kind != "verb")
        else kind
    )


@dataclass(frozen=True)
class Judge:
    rows: dict[str, int]
    hidden: NDArray[np.float32]
    """A row for each known feature, then one of zeros for any other."""
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]
    output_bias: NDArray[np.float32]

    def __call__(self, proposals: Sequence[Proposal]) -> NDArray[np.float32]:
        """The two probabilities, *right* and *exact*, for each of one or more proposals."""
        row, other = self.rows.get, len(self.rows)
        active = np.array([[row(name, other) for name in features(p)] for p in proposals])
        sums = sum((self.hidden[column] for column in active.T), self.hidden_bias)
        logits = np.maximum(sums, 0) @ self.output + self.output_bias
        return np.asarray(1 / (1 + np.exp(-logits)))


@cache
def load(path: Path = WEIGHTS) -> Judge:
    with np.load(path) as arrays:
        rows = {str(name): row for row, name in enumerate(arrays["features"])}
        names = ("hidden", "hidden_bias", "output", "output_bias")
        return Judge(rows, *(arrays[name].astype(np.float32) for name in names))
