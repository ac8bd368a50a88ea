"""What a corpus reader returns."""

from collections import defaultdict
from dataclasses import dataclass, field

from discourse.relation import Relation


@dataclass
class Reading:
    """The relations that were read, and for each reason the places of those that were not."""

    relations: list[Relation] = field(default_factory=list)
    left_out: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    documents: dict[str, str] = field(default_factory=dict)
    """The full text of each document, where the format has it."""
