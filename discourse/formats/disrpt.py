"""The DISRPT shared tasks' `.rels` files: 15 columns since 2025, 12 before.

The older files have no `rel_type`, so all their relations are read as implicit.
"""

from collections.abc import Iterable
from pathlib import Path

from augment.discourse import senses
from augment.discourse.drafts import staged
from augment.discourse.errors import UserError
from augment.discourse.files import files_in
from augment.discourse.formats import table
from augment.discourse.formats.reading import Reading, relation_type
from augment.discourse.relation import Relation, split_named
from augment.discourse.text import normalise

COLUMNS = (
    *("doc", "unit1_toks", "unit2_toks", "unit1_txt", "unit2_txt", "u1_raw", "u2_raw", "s1_toks"),
    *("s2_toks", "unit1_sent", "unit2_sent", "dir", "rel_type", "orig_label", "label"),
)


def read(root: Path) -> Reading:
    """In a folder, each file's split is the one in its name: `eng.pdtb.gum_dev.rels`."""
    result = Reading()
    required = ("doc", "unit1_txt", "unit2_txt", "dir", "orig_label")
    for path in files_in(root, ".rels"):
        split = root.is_dir() and split_named(path.stem.rpartition("_")[2])
        for number, (place, row) in enumerate(table.rows(path, *required, quoted=False), 1):
            kind = relation_type(row.setdefault("rel_type", "Implicit"))
            if kind is None or row["dir"] not in ("1<2", "1>2"):
                raise UserError(
                    f"{place} has rel_type {row['rel_type']!r} and dir {row['dir']!r}. It needs a "
                    "PDTB relation type, and 1<2 or 1>2."
                )
            units = [normalise(row[f"unit{n}_txt"].replace("<*>", " ")) for n in (1, 2)]
            arg2_first = row["dir"] == "1>2"
            relation = Relation(
                id=f"{path.name}:{number}",
                document=row["doc"],
                type=kind,
                split=split or "test",
                arg1=units[arg2_first],
                arg2=units[not arg2_first],
                arg2_first=arg2_first,
                senses=senses.evenly(filter(None, map(senses.find, row["orig_label"].split(";")))),
            )
            result.add(relation, place)
    return result


def write(relations: Iterable[Relation], path: Path) -> None:
    """Token numbers count from each pair's first word: the documents are not part of the file."""
    with staged(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\t".join(COLUMNS) + "\n")
        for relation in relations:
            first, second = relation.in_reading_order
            split, end = len(first.split()), len(f"{first} {second}".split())
            tokens = (f"1-{split}", f"{split + 1}-{end}")
            labels = [sense.lower() for sense in senses.tops(relation.senses)]
            cells = (
                *(relation.document, *tokens, first, second, first, second, *tokens, first, second),
                "1>2" if relation.arg2_first else "1<2",
                "implicit" if relation.stripped else relation.type.lower(),
                ";".join(labels),
                senses.at_level(labels[0], 2),
            )
            file.write("\t".join(" ".join(cell.split()) or "_" for cell in cells) + "\n")
