"""PDTB-3 stand-off files: a tree of annotations that point into a tree of raw texts."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from discourse import senses
from discourse.errors import UserError
from discourse.files import read_text, reading
from discourse.formats.reading import Reading
from discourse.relation import Relation, Span
from discourse.text import is_withheld, normalise

FIELDS = 34
TYPE, CONNECTIVE_SPAN, CONNECTIVE, ARG1, ARG2, ADJUDICATION = 0, 1, 7, 14, 20, 27
SENSES = (8, 9, 11, 12)
WITH_SENSES = ("Explicit", "Implicit", "AltLex", "AltLexC")


class _LeftOut(Exception):
    """A well-formed line that holds no usable relation."""


def read(root: Path) -> Reading:
    result = Reading()
    for annotations, raw in _documents(root):
        with reading(raw):
            # Offsets count every character, so nothing may be translated or dropped.
            text = raw.read_bytes().decode("latin-1" if raw.name.startswith("wsj_") else "utf-8")
        result.documents[raw.name] = text
        merged: dict[object, Relation] = {}
        for number, line in enumerate(read_text(annotations).splitlines(), 1):
            if not line.strip():
                continue
            place = f"{annotations}:{number}"
            try:
                relation = _relation(line, text, raw.name, number, place)
            except _LeftOut as reason:
                result.left_out[str(reason)].append(place)
                continue
            key = (
                relation.type,
                relation.connective_spans,
                relation.arg1_spans,
                relation.arg2_spans,
            )
            if first := merged.get(key):
                relation = replace(first, senses=senses.evenly([*first.senses, *relation.senses]))
                result.left_out["repeats a pair; its sense was added to the first"].append(place)
            merged[key] = relation
        result.relations += merged.values()
    return result


def _documents(root: Path) -> Iterator[tuple[Path, Path]]:
    for base in (root, root / "data"):
        for gold in (base / "gold", base / "ann"):
            if gold.is_dir():
                for path in sorted(filter(Path.is_file, gold.rglob("[!.]*"))):
                    yield path, base / "raw" / path.relative_to(gold)
                return
    raise UserError(f"{root} is not a PDTB-3 corpus: it needs the folders gold (or ann) and raw.")


def _relation(line: str, text: str, document: str, number: int, place: str) -> Relation:
    fields = [field.strip() for field in line.split("|")]
    if len(fields) != FIELDS:
        raise UserError(f"{place} has {len(fields)} fields, where PDTB-3 has {FIELDS}.")
    if fields[ADJUDICATION] == "Rejected":
        raise _LeftOut("rejected by the corpus's adjudicators")
    if fields[TYPE] not in WITH_SENSES:
        raise _LeftOut(f"{fields[TYPE]}, which has no sense")
    arg1, arg2, connective = (_spans(fields[i]) for i in (ARG1, ARG2, CONNECTIVE_SPAN))
    if is_withheld(_cut(text, arg1 + arg2)):
        raise _LeftOut("text withheld")
    found = [sense for i in SENSES if (sense := senses.find(fields[i]))]
    if not found:
        raise _LeftOut("no PDTB-3 sense")
    if arg1 == arg2:
        raise _LeftOut("both arguments are the same span")
    return Relation(
        id=f"{document}:{number}",
        document=document,
        type=fields[TYPE],
        arg1=_cut(text, arg1),
        arg2=_cut(text, arg2),
        connective=(_cut(text, connective) or fields[CONNECTIVE]).lower(),
        senses=senses.evenly(found),
        arg2_first=arg2 < arg1,
        arg1_spans=arg1,
        arg2_spans=arg2,
        connective_spans=connective,
    )


def _spans(field: str) -> tuple[Span, ...]:
    pairs = (span.split("..") for span in field.split(";") if span)
    return tuple((int(start), int(end)) for start, end in pairs)


def _cut(text: str, spans: tuple[Span, ...]) -> str:
    return normalise(" ".join(text[start:end] for start, end in spans))
