"""Adding a run's probabilities to a file of pairs."""

from pathlib import Path

from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.discourse.progress import Track, silent
from augment.model.classifier import Classifier
from augment.workspace import Workspace


def predict(
    workspace: Workspace, name: str, file: Path, output: Path, track: Track = silent
) -> int:
    """Write each line of a file again, with `level1` to `level3` added.

    Args:
        workspace: Where the run is kept.
        name: The run.
        file: JSON Lines with `arg1` and `arg2`.
        output: The file to write.
        track: Shows progress.

    Returns:
        How many lines were written.

    Example:
        >>> predict(Workspace(), "fast-1", Path("pairs.jsonl"), Path("senses.jsonl"))
        120
    """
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
