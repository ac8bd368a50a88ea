"""People's labels, from a table in any usual layout or from an annotation tool's export."""

from augment.discourse.formats.labels.cells import meaning, parts
from augment.discourse.formats.labels.columns import Columns
from augment.discourse.formats.labels.reader import Given, cell, read
from augment.discourse.formats.labels.titles import is_settled

__all__ = ["Columns", "Given", "cell", "is_settled", "meaning", "parts", "read"]
