"""What a model is asked, and what its reply means."""

import re

from augment.annotator.answers import outside
from augment.annotator.answers.keys import title
from augment.annotator.answers.outside import Meaning
from augment.annotator.store.tables import REJECTIONS, SKIP
from augment.discourse.errors import UserError
from augment.discourse.relation import Relation
from augment.discourse.senses import LabelSet

_THOUGHTS = re.compile(r".*</think>|<think>.*", re.DOTALL)
_ANNOUNCED = re.compile(r"(?:the |my )?(?:final )?(?:answer|label|sense|relation)(?: is:?|\s*:)")
_DECORATION = re.compile(r"[*`\"“”{}\[\]]")


def question(pair: Relation, labels: LabelSet) -> str:
    """What a person sees of a pair that has no hint, and how to answer."""
    parts = {"Before": pair.before, "Arg1": pair.arg1, "Arg2": pair.arg2, "After": pair.after}
    shown = [f"{name}: {' '.join(text.split())}" for name, text in parts.items() if text]
    if pair.arg2_first:
        shown.append("Arg2 came first in the text.")
    choices = ", ".join(map(title, (*labels.level2, *REJECTIONS)))
    request = (
        f"How is Arg2 related to Arg1? Choose from: {choices}, Skip.\n"
        'Reply with one line: "Answer:" and your choice. You may add a direction after a dot, '
        "and a second sense after a semicolon."
    )
    return "\n".join([*shown, "", request])


def meaning(reply: str, labels: LabelSet) -> Meaning | None:
    """The answer that has a line to itself, if there is just one. Nothing is guessed from prose."""
    text = _DECORATION.sub("", _THOUGHTS.sub("", reply)).casefold()
    lines = [line.strip(" \t#") for line in text.splitlines()]
    announced = [line[found.end() :] for line in lines if (found := _ANNOUNCED.match(line))]
    answers = {_meant(line, labels) for line in announced if line.strip()}
    answers = answers or {_meant(line, labels) for line in lines} - {None}
    return answers.pop() if len(answers) == 1 else None


def _meant(line: str, labels: LabelSet) -> Meaning | None:
    if (words := line.strip(" .,'")) == SKIP:
        return Meaning(SKIP)
    try:
        meant = outside.meaning(words) if words else None
    except UserError:
        return None
    allowed = (*labels.level2, *REJECTIONS, None)
    return meant if meant and meant.choice in allowed and meant.second in allowed else None
