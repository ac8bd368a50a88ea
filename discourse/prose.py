"""Cutting text out quickly. Nearly all prose is in normal form already, and one search shows it."""

import re
from collections.abc import Iterable

from augment.discourse import text as slowly
from augment.discourse.relation import Span

_ABNORMAL = re.compile(
    r"""[^!#%&')-,.-Z\\-~](?:
      (?<=[ ])(?:[^\w"(\[$—]|"(?!\w)|[nN]'|[nNtT][aA]\b)
    | (?<=[(\[$])[ ] | (?<=-)- | (?<=^")[ ]
    | (?<=[^ "(\[$-])(?<![ ]—) | (?<=—)(?![ ][^—])
    )""",
    re.VERBOSE,
)


def cut(text: str, spans: Iterable[Span]) -> str:
    """As `discourse.text.cut`."""
    joined = " ".join(" ".join(text[start:end] for start, end in spans).split())
    return slowly.normalise(joined) if _ABNORMAL.search(joined) else joined
