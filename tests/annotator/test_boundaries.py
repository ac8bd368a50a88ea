import pytest
from sqlalchemy import select

from augment import mine, rehydrate
from augment.annotator.answers import boundaries, labels
from augment.annotator.store.tables import Pair, Role
from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl
from augment.publishing import exporting
from tests.annotator.conftest import CAUSE, CONTRAST, Team
from tests.conftest import DEMO


def corrections(team):
    """For each pair: Arg1 takes in the three words before it, and Arg2 loses its last word."""

    def moved(pair):
        found = boundaries.setting(pair)
        (a, b, c, d), text = found.bounds, found.text
        earlier = a - len(" ".join(text[:a].split(" ")[-4:])) if a < c else a
        return pair.key, (earlier, b, c, text.rindex(" ", c, d))

    return team.ask(lambda session: dict(map(moved, session.scalars(select(Pair)))))


def test_corrected_pairs_are_curated_and_their_offsets_rehydrate(cli, sample, workspace, tmp_path):
    workspace.settings_file.write_text("[annotation]\noverlap = 1")
    cli("extract", "--source", "ted", DEMO / "talks", "--sample", 5)
    team = Team(workspace.database_url)
    team.set(overlap=1)
    bounds = corrections(team)
    mined = team.ask(lambda session: {p.key: p.relation for p in session.scalars(select(Pair))})
    for key in team.work("ana"):
        team.answer("ana", key, CAUSE, bounds=bounds[key])
    curated = team.curated().relations
    assert {pair.stripped for pair in curated} == {True, False}
    for pair in curated:
        old = mined[pair.id]
        assert pair.provenance["corrected"] and "passage" not in pair.provenance
        assert pair.arg2_spans[-1][1] < old.arg2_spans[-1][1] and len(pair.arg2) < len(old.arg2)
        assert pair.connective_spans == old.connective_spans
    assert sum(len(pair.arg1) > len(mined[pair.id].arg1) for pair in curated) > len(curated) / 2
    exporting.export(curated, file := tmp_path / "offsets.jsonl", offsets=True)
    rehydrate(workspace, file, [DEMO / "talks"], tmp_path / "whole.jsonl")
    restored = jsonl.load(tmp_path / "whole.jsonl")
    assert [(r.arg1, r.arg2) for r in restored] == [(r.arg1, r.arg2) for r in curated]


def test_the_passage_of_a_mined_pair_stays_out_of_an_export_of_offsets(workspace, tmp_path):
    pairs = list(mine(workspace, "ted", [DEMO / "talks"]))
    assert all(pair.provenance["passage"]["text"] for pair in pairs)
    exporting.export(pairs, file := tmp_path / "offsets.jsonl", offsets=True)
    assert not any("passage" in record["provenance"] for _, record in jsonl.records(file))


@pytest.mark.parametrize(
    ("policy", "others", "arg1"),
    [
        ("adjudicated", [(0, 28, 29, 43)], "Earlier words. First part 0."),
        ("adjudicated", [(8, 28, 29, 43)], None),
        ("adjudicated", [None], None),
        ("majority", [None, None], "First part 0."),
        ("soft", [(0, 28, 29, 43), None], "Earlier words. First part 0."),
    ],
)
def test_people_who_corrected_differently_disagree(team, policy, others, arg1):
    team.set(overlap=1 + len(others))
    team.fill(1, before="Earlier words.")
    for name, bounds in zip("abc", [(0, 28, 29, 43), *others], strict=False):
        team.lease(name)
        team.answer(name, "p0", bounds=bounds)
    assert [pair.arg1 for pair in team.curated(policy).relations] == ([arg1] if arg1 else [])
    if not arg1:
        judge = team.browser("judge", Role.ADJUDICATOR)
        assert "Earlier words. First" in judge.get("/adjudicate", follow_redirects=True).text
        judge.form("/adjudicate/1", choice=CONTRAST, bounds="8 28 29 43")
        assert team.curated().relations[0].arg1 == "words. First part 0."


@pytest.mark.parametrize(
    "bounds", [(0, 20, 14, 28), (5, 5, 14, 28), (0, 13, 14, 99), (13, 14, 15, 28)]
)
def test_impossible_boundaries_are_refused(team, bounds):
    team.fill(1)
    team.lease("ana")
    with pytest.raises(UserError, match="a word of its own"):
        team.answer("ana", "p0", bounds=bounds)
    assert team.ask(labels.latest) == 0


def test_a_pair_with_offsets_and_no_passage_cannot_be_corrected(team):
    team.fill(1, arg1_spans=((0, 13),), arg2_spans=((14, 28),))
    assert team.browser("ana").api("next").json["pairs"][0]["passage"] is None


def test_the_passage_does_not_give_a_blind_pairs_connective_away(team):
    team.set(blind_share=1)
    spans = {"arg1_spans": ((9, 22),), "connective_spans": ((23, 30),), "arg2_spans": ((30, 45),)}
    passage = {"start": 9, "text": "First part 0. Whereas second part 0."}
    team.fill(1, provenance={"passage": passage}, **spans)
    shown = team.browser("ana").api("next").json["pairs"][0]["passage"]
    assert shown["text"].split() == ["First", "part", "0.", "second", "part", "0."]
