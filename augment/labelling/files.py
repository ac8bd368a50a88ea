"""Labels from a spreadsheet, a crowd platform or a script."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from augment.annotator.answers import imported, importing
from augment.discourse.formats.labels import Columns
from augment.discourse.progress import Track, silent
from augment.selection import quotas
from augment.workspace import Workspace


def import_labels(
    workspace: Workspace,
    path: str | Path,
    *,
    model: bool = False,
    overwrite: bool = False,
    item_column: str | None = None,
    annotator_column: str | None = None,
    label_columns: Sequence[str] = (),
    track: Track = silent,
) -> importing.Imported:
    """Store a file's labels for queued pairs. Repeating it changes nothing.

    If an item or a label is unknown, nothing is stored.

    Args:
        workspace: Whose queue holds the pairs.
        path: A table of `item`, `annotator` and `label`, or of `item` and one column a person,
            or an export from Label Studio or Mechanical Turk.
        model: Whether the annotators are models.
        overwrite: Whether a label stands even if its annotator has answered otherwise since.
        item_column: The title or number of the items' column, if it is in doubt.
        annotator_column: The same, for the column of the annotators' names.
        label_columns: The same, for the column of labels, or for each annotator's.
        track: Shows progress.

    Returns:
        How many labels were added, changed, unchanged and outdated, and who gave them.

    Example:
        >>> import_labels(Workspace(), "labels.csv").people
        ['ana', 'ben']
    """
    columns = Columns(item_column, annotator_column, label_columns)
    incoming, rules = imported.read(Path(path), columns, model=model), quotas.rules(workspace)
    with workspace.reading() as session:
        importing.check(session, incoming)
    with closing(workspace.database()) as database:
        return importing.store(database, incoming, rules, overwrite=overwrite, track=track)
