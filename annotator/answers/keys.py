"""Which key gives which answer: a row of the keyboard for each level-1 sense."""

from augment.annotator.store.tables import REJECTIONS
from augment.discourse import senses

ROWS = {"Temporal": "12", "Contingency": "qwer", "Comparison": "asd", "Expansion": "zxcvbnm"}


def keys(labels: senses.LabelSet) -> dict[str, str]:
    rows = {group: iter(row) for group, row in ROWS.items()}
    for_senses = {sense: next(rows[senses.at_level(sense, 1)]) for sense in labels.level2}
    return for_senses | dict(zip(REJECTIONS, "890", strict=True))


def title(choice: str) -> str:
    return REJECTIONS.get(choice) or senses.short(choice)


def choice_titled(text: str) -> str | None:
    return next((choice for choice in (*senses.LEVEL2, *REJECTIONS) if title(choice) == text), None)
