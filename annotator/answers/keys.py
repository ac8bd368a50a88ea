"""How answers are offered: their keys, a keyboard row for each level-1 sense, and their names."""

from augment.annotator.store.tables import REJECTIONS, SKIP
from augment.discourse import senses

ROWS = {"Temporal": "12", "Contingency": "qwer", "Comparison": "asd", "Expansion": "zxcvbnm"}
_DIRECTIONS = {
    "Precedence": "Arg1 happens first",
    "Succession": "Arg2 happens first",
    "Reason": "Arg2 is the reason",
    "Result": "Arg2 is the result",
    "NegResult": "Arg1 prevents Arg2",
}
_ROLES = {
    "cond": "is the condition",
    "negCond": "is the condition that must fail",
    "goal": "is the goal",
    "denier": "is the surprise",
    "excpt": "is the exception",
    "instance": "is the example",
    "detail": "has the detail",
    "manner": "says how",
    "subst": "is what happens instead",
}


def keys(labels: senses.LabelSet) -> dict[str, str]:
    rows = {group: iter(row) for group, row in ROWS.items()}
    for_senses = {sense: next(rows[senses.at_level(sense, 1)]) for sense in labels.level2}
    return for_senses | dict(zip(REJECTIONS, "890", strict=True))


def title(choice: str) -> str:
    return "Skipped" if choice == SKIP else REJECTIONS.get(choice) or senses.short(choice)


def explain(direction: str) -> str:
    """Put a level-3 name such as `Arg2-as-subst` or `Reason+Belief` into plain words."""
    name = direction.partition("+")[0]
    argument, _, role = name.partition("-as-")
    return f"{argument} {_ROLES[role]}" if role in _ROLES else _DIRECTIONS.get(name, name)


def choice_titled(text: str) -> str | None:
    return next((choice for choice in (*senses.LEVEL2, *REJECTIONS) if title(choice) == text), None)
