import re

import pytest

from augment.annotator.store.tables import Role
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER


@pytest.fixture
def judge(team):
    """Pair 0 is agreed, 1 disputed, 2 ruled on and 3 rejected. 4 has one label, and 5 none."""
    team.set(random_first=0, random_share=0)
    team.fill(5)
    team.fill(1, first=5, arg1="Die STRAßE is 100% Öde, part 5.")
    for name, choices in (
        ("ana", [CAUSE, CAUSE, CAUSE, "no-relation", CAUSE]),
        ("ben", [CAUSE, MANNER, MANNER, "no-relation"]),
    ):
        for n, choice in enumerate(choices):
            team.lease(name)
            team.answer(name, f"p{n}", choice, comment="Hard (really)" * (n in (1, 4)))
    team.rule("p2", CONTRAST, "jo")
    return team.browser("judge", Role.ADJUDICATOR)


def found(judge, **query):
    page = judge.get("/pairs", query_string=query).text
    return "".join(sorted(set(re.findall(r"part (\d)", page.partition("</form>")[2]))))


def test_each_way_to_search(judge):
    for query, expected in [
        ({}, "012345"),
        ({"text": "SECOND 3."}, "3"),
        ({"text": "öde strasse"}, "5"),
        ({"text": "%"}, "5"),
        ({"text": "p1"}, "1"),
        ({"text": "whereas"}, ""),
        ({"sense": CAUSE}, "012"),
        ({"sense": CONTRAST}, "2"),
        ({"sense": CAUSE, "person": "ben"}, "0"),
        ({"person": "jo"}, "2"),
        ({"comment": "hard (r"}, "1"),
        ({"comment": "*"}, "1"),
        *(({"state": s}, n) for s, n in [("agreed", "0"), ("disputed", "1"), ("ruled", "2")]),
        *(({"state": s}, n) for s, n in [("rejected", "3"), ("waiting", "45"), ("corrected", "")]),
    ]:
        assert found(judge, **query) == expected, query
    assert judge.get("/pairs?state=odd").status_code == 422


def test_nobody_is_asked_about_a_pair_whose_answers_they_have_seen(team, judge):
    assert "ana:" not in judge.get("/pairs?state=waiting").text
    assert judge.get("/pairs").text.count("ana:") == 4
    team.set(overlap=5)
    assert sorted(team.work("judge")) == ["p4", "p5"]


def test_a_models_label_is_marked_and_comes_after_ones_own(team, judge, cli, tmp_path):
    (file := tmp_path / "labels.csv").write_text("item,annotator,label\np0,bot,Cause\np5,bot,Cause")
    cli("labels", "import", file, "--model")
    assert found(judge, person="bot") == "0"
    assert "bot (model):" in judge.get("/adjudicate/1").text + judge.get("/pairs?text=p0").text
    root = team.browser("root", Role.ADMIN)
    assert root.get("/models.csv").text.count('"model"') == 2
    assert "bot" not in root.get("/labels.csv").text


def test_quotes_match_whether_or_not_they_are_curly_and_matches_are_counted(team, judge):
    team.fill(1, first=6, arg1="It’s part 6.")
    team.fill(1, first=7, arg1="It's part 7.")
    assert found(judge, text="it's") == found(judge, text="IT’S") == "67"
    team.fill(30, first=10)
    assert "38 pairs match" in judge.get("/pairs?after=20").text


def test_the_search_is_of_the_text_that_is_shown(team):
    team.fill(1, before="Earlier words.")
    team.work("ana", CAUSE), team.work("ben", MANNER)
    team.rule("p0", CAUSE, bounds=(0, 28, 36, 43))
    judge = team.browser("judge", Role.ADJUDICATOR)
    assert (found(judge, text="earlier"), found(judge, text="second")) == ("0", "")
