"""Reading users' files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from augment.discourse.errors import UserError

MAX_FILE = 1_000_000_000
"""Bytes, for a file that is read whole."""


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn the ways in which reading `path` can fail into messages."""
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise UserError(f"{path} is a folder. Name a file.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8 and try again.") from None


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    with reading(path), path.open(encoding="utf-8-sig") as file:
        yield file


def read_text(path: Path) -> str:
    with open_text(path) as file:
        if path.stat().st_size > MAX_FILE:
            raise UserError(f"{path} is over the limit of {MAX_FILE // 10**6:,} MB. Split it up.")
        return file.read()


def files_in(root: Path, *suffixes: str) -> list[Path]:
    """`root` if it is a file; otherwise the visible files below it that have one of `suffixes`."""
    if root.is_file():
        return [root]
    if not root.is_dir():
        raise UserError(f"{root} does not exist. Check the path.")
    found = sorted(
        path
        for path in root.rglob("*")
        if path.suffix.lower() in suffixes and path.is_file()
        if not any(part.startswith(".") for part in path.relative_to(root).parts)
    )
    if not found:
        raise UserError(f"{root} holds no file that ends in {', '.join(filter(None, suffixes))}.")
    return found
