import pytest

from augment import Classifier
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.discourse.senses import top
from augment.discourse.text import cut
from augment.predicting import READ

TALK = (
    "The ferry stayed in port all day. (Laughter) The wind was far too strong. "
    "However, the fishermen still went out to sea. Nobody stopped them."
)


def test_a_text_gives_its_relations_with_offsets_and_senses(cli, workspace, sample, tiny, tmp_path):
    cli("train", "--corpus", "sample", "--encoder", tiny, "--name", "m")
    (talk := tmp_path / "talk.txt").write_text(TALK)
    folder, output = workspace.runs.find("m"), tmp_path / "found.jsonl"
    assert cli("predict", folder, talk, "--output", output, "--json").json["n"] == 3
    first, explicit, last = lines = [line for _, line in jsonl.records(output)]
    assert [(line["type"], line["arg2"]) for line in lines] == [
        ("Implicit", "The wind was far too strong."),
        ("Explicit", "the fishermen still went out to sea."),
        ("Implicit", "Nobody stopped them."),
    ]
    for line in lines:
        assert all(cut(TALK, line[f"{arg}_spans"]) == line[arg] for arg in ("arg1", "arg2"))
        assert sum(line["level3"].values()) == pytest.approx(1)
        upper, middle, lower = line["predicted"].values()
        assert middle == line["sense"] and middle.startswith(upper) and lower.startswith(middle)
    assert cut(TALK, explicit["connective_spans"]) == "However"
    assert (explicit["sense"], explicit["senses_from"]) == ("Comparison.Concession", "connective")
    pairs = [Relation(**{key: line[key] for key in READ}) for line in (first, last)]
    for line, expected in zip((first, last), Classifier.load(folder).predict(pairs), strict=True):
        assert line["level2"] == pytest.approx(expected["level2"]) and set(expected) < set(line)

    talk.write_text('{"arg1": "It rained.", "arg2": "We left.", "sense": "mine"}')
    cli("predict", "m", talk, "--output", output)
    ((_, line),) = jsonl.records(output)
    assert line["sense"] == "mine" and line["predicted"]["level2"] == top(line["level2"])
    talk.write_text("Hello.")
    assert "No relation was found" in cli.error("predict", "m", talk, "--output", output)
