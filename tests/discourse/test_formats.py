import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from augment.corpus import corpora
from augment.discourse import splits
from augment.discourse.formats import discogem, pdtb, table
from tests.conftest import write_pdtb

TEXT = ".START\n\nThe café shut.\nRent had doubled.\nAlthough it hurt, we left, for good."
IMPLICIT = ("Implicit", "because", "Contingency.Cause.Reason", "The café shut", "Rent had doubled")
EXPLICIT = (
    "Explicit",
    "Although",
    "comparison.concession.arg1-as-denier",
    "we left…for good",
    "it hurt",
)


def imported(cli, workspace, source, path, *more):
    name = f"c{len(workspace.corpora.names())}"
    cli("import", "--source", source, path, "--name", name, *more)
    return corpora.load(workspace, name)


@pytest.mark.parametrize(
    ("folder", "name", "gold"), [("data", "wsj_0201", "gold"), ("", "talk.txt", "ann")]
)
def test_the_pdtb_layouts(tmp_path, folder, name, gold):
    write_pdtb(tmp_path / folder, name, TEXT, IMPLICIT, EXPLICIT, gold=gold)
    (tmp_path / folder / gold / "adjudication_groups.xml").write_text("<groups/>")
    implicit, explicit = pdtb.read(tmp_path).relations
    assert (implicit.arg1, implicit.connective, implicit.arg2_first) == (
        "The café shut",
        "because",
        False,
    )
    assert (explicit.arg1, explicit.connective, explicit.arg2_first) == (
        "we left for good",
        "although",
        True,
    )
    assert explicit.senses == {"Comparison.Concession.Arg1-as-denier": 1}


@pytest.mark.parametrize("counted", [TEXT, "\ufeff" + TEXT, TEXT.replace("\n", "\r\n")])
@pytest.mark.parametrize("saved", [TEXT, "\ufeff" + TEXT.replace("\n", "\r\n")])
def test_offsets_survive_changed_line_ends_and_byte_order_marks(tmp_path, counted, saved):
    write_pdtb(tmp_path, "doc", counted, IMPLICIT, EXPLICIT)
    (tmp_path / "raw/00/doc").write_bytes(saved.encode())
    assert [r.arg2 for r in pdtb.read(tmp_path).relations] == ["Rent had doubled", "it hurt"]


def test_what_is_left_out_is_counted_with_its_line(tmp_path):
    again = (*IMPLICIT[:2], "Expansion.Conjunction", *IMPLICIT[3:])
    others = [("EntRel", "", "", "shut", "Rent"), ("Implicit", "", "NoRel", "shut", "hurt")]
    write_pdtb(tmp_path, "doc", TEXT, IMPLICIT, again, *others, EXPLICIT)
    write_pdtb(
        tmp_path, "hidden", "___ __ . _____ .", ("Implicit", "", "Contrast", "___ __", "_____")
    )
    file = tmp_path / "gold/00/doc"
    file.write_text(file.read_text().removesuffix("||||||\n") + "Rejected||||||\n")
    reading = pdtb.read(tmp_path)
    assert [r.senses for r in reading.relations] == [
        {"Contingency.Cause.Reason": 0.5, "Expansion.Conjunction": 0.5}
    ]
    places = sorted(
        place.rpartition("/")[2] for found in reading.left_out.values() for place in found
    )
    assert (places, len(reading.left_out)) == (["doc:2", "doc:4", "doc:5", "hidden:1"], 4)
    assert [(r.type, r.arg1, r.arg2) for r in reading.unrelated] == [("EntRel", "shut", "Rent")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Implicit|only|three", "doc:1 has 3 fields"),
        ("|".join(["Implicit"] * 48), "PDTB-2"),
        ("Implicit" + "|" * 14 + "4-9" + "|" * 19, "'4-9' where a span"),
        ("Implicit" + "|" * 14 + "4..900" + "|" * 19, "past the end"),
        ("", "no usable relation"),
    ],
)
def test_a_bad_pdtb_line_stops_the_import(cli, workspace, tmp_path, line, message):
    root = write_pdtb(tmp_path / "corpus", "doc", TEXT)
    (root / "gold/00/doc").write_text(line)
    assert message in cli.error("import", "--source", "pdtb", root, "--name", "c")
    assert not workspace.path.exists()


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [
        ("ji", {0: "dev", 2: "train", 21: "test", 23: None}),
        ("lin", {0: None, 21: "train", 22: "dev", 23: "test"}),
        ("kim1", {1: "dev", 2: "train", 23: "test", 24: "test"}),
        ("kim12", {20: "test", 21: "test", 23: "dev", 24: "train"}),
    ],
)
def test_splits_by_section(scheme, expected):
    assert {
        section: splits.splitter(scheme)(f"wsj_{section:02}07") for section in expected
    } == expected


@pytest.mark.parametrize(
    "listing",
    [
        "# Splits\nSome words.\n## Train\n * a\n\n## test\n- B\n",
        "Document;Split\r\na;TRAIN\r\nb;test\r\n",
    ],
)
def test_splits_from_a_file(cli, workspace, tmp_path, listing):
    for name in "abc":
        write_pdtb(tmp_path / "corpus", name, TEXT, IMPLICIT)
    (file := tmp_path / "splits").write_bytes(listing.encode())
    relations = imported(cli, workspace, "pdtb", tmp_path / "corpus", "--splits", file)
    assert [(r.document, r.split) for r in relations] == [("a", "train"), ("b", "test")]
    assert corpora.manifests(workspace)[0].left_out == {"in no split": ["c:1"]}
    assert {r.split for r in imported(cli, workspace, "pdtb", tmp_path / "corpus")} == {"test"}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (
            "majority_softlabel,arg1,arg2,sent1,sent2",
            "reason:0.6; contrast:0.2; norel:0.2; result:0,x,y,A.,B.",
        ),
        ("majority_softlabel_qa\tsent1\tsent2", "reason:0.75; contrast:0.25\tA.\tB."),
        ("MV_dist_en\tArg1_en\targ2_en", "{'reason': 0.75, 'contrast': 0.25}\tA.\tB."),
    ],
)
def test_discogem_keeps_soft_labels_and_bare_arguments(tmp_path, header, row):
    (file := tmp_path / "wide.csv").write_text(f"{header}\n{row}\n")
    (relation,) = discogem.read(file).relations
    assert (relation.arg1, relation.arg2) == ("A.", "B.")
    assert relation.senses == pytest.approx(
        {"Contingency.Cause.Reason": 0.75, "Comparison.Contrast": 0.25}
    )


def test_discogems_non_wide_file_takes_splits_by_item(cli, workspace, tmp_path):
    header = "Relation,Datasource,Itemid,SemClass,Arg1_RawText,Arg2_RawText\n"
    (tmp_path / "d.csv").write_text(
        header + "implicit ,doc,i1,result,A,B\nimplicit ,doc,i2,contrast,C,D\n"
    )
    (tmp_path / "s.csv").write_text("itemid,datasource,split\ni1,doc,train\ni2,doc,dev\n")
    relations = imported(
        cli, workspace, "discogem", tmp_path / "d.csv", "--splits", tmp_path / "s.csv"
    )
    assert [(r.split, *r.senses) for r in relations] == [
        ("train", "Contingency.Cause.Result"),
        ("dev", "Comparison.Contrast"),
    ]


@pytest.mark.parametrize(("source", "suffix"), [("jsonl", ".jsonl"), ("disrpt", ".rels")])
def test_export_and_import_give_the_same_relations(cli, workspace, tmp_path, source, suffix):
    root = write_pdtb(
        tmp_path / "corpus",
        "doc",
        TEXT.replace("Rent", '"Rent'),
        (*IMPLICIT[:4], '"Rent had'),
        EXPLICIT,
    )
    original = imported(cli, workspace, "pdtb", root)
    cli("export", "--corpus", "c0", "--output", file := tmp_path / f"out{suffix}")
    fields = ("document", "type", "arg1", "arg2", "arg2_first", "senses")
    for one, other in zip(original, imported(cli, workspace, source, file), strict=True):
        assert [getattr(one, f) for f in fields] == [getattr(other, f) for f in fields]


def test_json_lines_as_people_write_them(cli, workspace, tmp_path):
    line = {
        "ID": 7,
        "Arg1": "A",
        "arg2": "B",
        "type": "implicit",
        "split": "Train",
        "senses": {"reason": 3, "Manner": 1},
    }
    (file := tmp_path / "r.jsonl").write_bytes(f"\ufeff\r\n{json.dumps(line)}\r\n\r\n".encode())
    (relation,) = imported(cli, workspace, "jsonl", file)
    assert (relation.id, relation.type, relation.split) == ("7", "Implicit", "train")
    assert relation.senses == {"Contingency.Cause.Reason": 0.75, "Expansion.Manner": 0.25}


@pytest.mark.parametrize(
    "line",
    [
        "[1]",
        "{",
        '{"arg1": "a"}',
        '{"arg1": "a", "arg2": "b", "senses": {"Cuase": 1}}',
        '{"arg1": "a", "arg2": "b", "split": "x"}',
    ],
)
def test_a_bad_json_line_is_named(cli, tmp_path, line):
    (file := tmp_path / "r.jsonl").write_text(f"\n{line}\n")
    assert "r.jsonl:2" in cli.error("import", "--source", "jsonl", file, "--name", "c")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ('1,"' + "x" * (table.MAX_CELL + 1), "limit"),
        ("1,a,b,c", "4 cells"),
        ('1,a,"open\n2,b,c\n', "never closed"),
    ],
    ids=["huge", "ragged", "unclosed"],
)
def test_a_bad_table_row_is_named(cli, tmp_path, body, message):
    (file := tmp_path / "t.csv").write_text(f"item,annotator,label\n{body}")
    error = cli.error("agreement", "--from", file)
    assert "t.csv:2" in error and message in error


def test_costas_split_is_70_10_20_and_always_the_same():
    drawn = [[splits.splitter("Costa")(f"item{n}") for n in range(5000)] for _ in range(2)]
    shares = [drawn[0].count(split) / 5000 for split in ("train", "dev", "test")]
    assert drawn[0] == drawn[1] and shares == pytest.approx([0.7, 0.1, 0.2], abs=0.02)


CELLS = st.text('ab "\t\n,', max_size=6)


def read_tsv(text):
    sheet = table.parse(io.StringIO(text), "t", table.Header.with_columns("a", "b"))
    return [[cell.strip() for cell in cells] for _, cells in sheet.body]


@given(st.lists(st.tuples(CELLS, CELLS.filter(lambda cell: "\t" not in cell)), max_size=4))
def test_a_tab_separated_file_with_quoting_is_read_as_it_was_written(rows):
    rows = [(f"x{first}".replace("\t", ""), second) for first, second in rows]
    csv.writer(file := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
    assert read_tsv("a\tb\n" + file.getvalue()) == [[cell.strip() for cell in row] for row in rows]


@pytest.mark.parametrize(
    "rows",
    [
        [["1", '"Come in," she said.'], ["2", '"Thanks."']],
        [["1", '"We shut it.'], ["2", "It was late."], ["3", 'We left."']],
        [['"Come in.', 'Sit down."'], ["It was late.", "We left."]],
        [["1", "It was late."], ["2", '"We left.']],
        [["1", 'A 5" nail.'], ["2", '"Go."']],
    ],
)
def test_in_a_tab_separated_file_with_no_quoting_the_marks_are_text(rows):
    assert read_tsv("a\tb\n" + "".join("\t".join(row) + "\n" for row in rows)) == rows
