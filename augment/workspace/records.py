"""The JSON files that describe what a workspace holds."""

from pathlib import Path
from typing import TypeVar

import msgspec

from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.files import read_text

T = TypeVar("T")


def save(record: object, path: Path) -> None:
    with staged(path) as draft:
        draft.write_bytes(msgspec.json.format(msgspec.json.encode(record)) + b"\n")


def load(path: Path, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(read_text(path), type=kind)
    except msgspec.DecodeError as error:
        raise UserError(
            f"{path} is damaged ({error}). Delete its folder and make it anew."
        ) from None
