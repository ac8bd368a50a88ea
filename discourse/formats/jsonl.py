"""Our own format: one `Relation` a line, as JSON."""

from collections.abc import Iterable
from pathlib import Path

import msgspec

from discourse.files import staged
from discourse.relation import Relation


def encode(relations: Iterable[Relation]) -> bytes:
    return msgspec.json.Encoder().encode_lines(relations)


def write(relations: Iterable[Relation], path: Path) -> None:
    with staged(path) as draft, draft.open("wb") as file:
        file.writelines(msgspec.json.encode(relation) + b"\n" for relation in relations)


def load(path: Path) -> list[Relation]:
    """Read back a file that `write` made."""
    return msgspec.json.Decoder(Relation).decode_lines(path.read_bytes())
