from collections import Counter

import pytest

import augment
from augment.annotator.queue import intake
from augment.annotator.queue.outcomes import Outcome
from augment.discourse.formats import jsonl
from augment.discourse.relation import Relation
from augment.publishing import exporting, rehydrating
from augment.selection import extracting, mining, quotas
from augment.selection.yields import Yields
from tests.conftest import STRIPPED_AND_CHECKED

SYNCHRONOUS, CONTRAST = "Temporal.Synchronous", "Comparison.Contrast"
TALK = """We kept bees for years. She opened the hive, using a flat steel tool. Kick the hive, and
you will be stung. Many birds can use tools. For example, crows have made hooks. The shop was shut
all week. Instead, we baked our own bread."""


def stripped(connective, sense=SYNCHRONOUS, n=0):
    arguments = {"arg1": f"We had {n} hives.", "arg2": f"The {connective} sign said {n}."}
    return Relation(
        **arguments, document=f"d{n}", connective=connective, senses={sense: 1}, stripped=True
    )


def upcoming(workspace):
    with workspace.reading() as session:
        return [pair.relation for pair in intake.upcoming(session, quotas.rules(workspace))]


@pytest.fixture
def talk(tmp_path):
    (file := tmp_path / "talk.txt").write_text(TALK)
    return file


def test_a_yield_moves_from_the_lexicon_to_the_labels():
    meanwhile, unseen = stripped("meanwhile"), stripped("simultaneously")
    assert Yields()(meanwhile) == {SYNCHRONOUS: 1}
    choices = [[SYNCHRONOUS]] * 5 + [[CONTRAST]] * 5 + [["no-relation", CONTRAST]] * 10
    blind, hinted = (Yields(Outcome(meanwhile, c, h) for c in choices) for h in (False, True))
    assert blind(meanwhile) == pytest.approx({SYNCHRONOUS: 0.28, CONTRAST: 0.4})
    assert blind(unseen) == pytest.approx({SYNCHRONOUS: 0.4})
    assert blind(meanwhile)[SYNCHRONOUS] < hinted(meanwhile)[SYNCHRONOUS] < 1


def test_the_connective_whose_pairs_kept_their_sense_fills_the_quota(cli, workspace, tmp_path):
    workspace.path.mkdir()
    workspace.settings_file.write_text(
        "[annotation]\noverlap = 1\n[quota.senses]\nSynchronous = 10"
    )
    names = ("meanwhile", "simultaneously")
    augment.enqueue(workspace, [stripped(name, n=n) for name in names for n in range(5)])
    given = dict(zip(names, ("no-relation", "Synchronous"), strict=True))
    rows = (f"{pair.id},ana,{given[pair.connective]}\n" for pair in upcoming(workspace))
    (file := tmp_path / "labels.csv").write_text("item,annotator,label\n" + "".join(rows))
    cli("labels", "import", file)
    augment.enqueue(workspace, [stripped(name, n=n) for name in names for n in range(10, 20)])
    assert Counter(pair.connective for pair in upcoming(workspace)) == {"simultaneously": 5}


def test_clauses_are_queued_but_listed_only_when_asked_and_their_offsets_rehydrate(
    cli, workspace, talk
):
    output, offsets = talk.with_name("pairs.jsonl"), talk.with_name("offsets.jsonl")
    cli("extract", "--source", "ted", talk, "--output", output)
    assert {pair.stripped for pair in jsonl.load(output)} == {True}
    assert cli("extract", "--source", "ted", talk, "--no-check", "--json").json["suggested"] == 2
    clauses = [pair for pair in upcoming(workspace) if pair.suggested]

    exporting.export(clauses, offsets, offsets=True)
    output.unlink()
    rehydrating.rehydrate(workspace, offsets, [talk], output)
    restored = jsonl.load(output)
    assert [(p.arg1, p.arg2) for p in restored] == [(p.arg1, p.arg2) for p in clauses]
    assert "plain text" in cli.error("extract", "--source", "pairs", output, "--clauses")


def test_the_encoder_drops_what_only_looks_like_a_clause(workspace, talk):
    talk.write_text(f"{TALK} They gave us two days to finish the race.")
    rules, checked = (
        {p.arg2: p for p in augment.mine(workspace, "ted", [talk], clauses=True, check=check)}
        for check in (False, True)
    )
    assert set(rules) - set(checked) == {"to finish the race."}
    crows = rules["Crows have made hooks."], checked["Crows have made hooks."]
    assert crows[0].confidence != crows[1].confidence and type(crows[1]) is Relation
    assert len({(p.id, p.arg1_spans, p.before, p.after) for p in crows}) == 1


def test_only_pairs_that_have_room_in_the_queue_are_read(cli, workspace, talk, monkeypatch):
    read, reader = [], mining.word_reader()
    monkeypatch.setattr(
        mining, "word_reader", lambda _: lambda some: read.extend(some) or reader(some)
    )
    assert (
        cli("extract", "--source", "ted", talk, "--no-clauses", "--sample", 0, "--json").json[
            "mined"
        ]
        == 2
    )
    assert [pair.connective for pair in upcoming(workspace)] == ["instead"]
    assert ["".join(words[-8:]) for words in read] == [" Instead, we baked our own bread."]


def test_pairs_beyond_the_first_check_wait_for_theirs(cli, workspace, monkeypatch, tmp_path):
    extract = (*STRIPPED_AND_CHECKED, "--json")
    monkeypatch.setattr(extracting, "FIRST_CHECK", 5)
    first = cli(*extract).json
    assert first["queued"] <= 5 < first["unchecked"]
    assert f"{first['unchecked']} mined pairs wait" in cli("status").out
    cli("rank")
    later = {(pair.id, pair.confidence) for pair in upcoming(workspace)}
    assert "wait" not in cli("status").out

    cli.workspace = augment.Workspace(tmp_path / "at-once")
    assert cli(*extract, "--check").json["unchecked"] == 0
    assert {(pair.id, pair.confidence) for pair in upcoming(cli.workspace)} == later
