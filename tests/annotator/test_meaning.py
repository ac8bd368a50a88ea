"""What stands in the store is what the person meant."""

import csv
import io
import re
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import func, select

from augment.annotator.answers import labels
from augment.annotator.queue import intake, leases, progress
from augment.annotator.store import people
from augment.annotator.store.tables import Assignment, Label, Pair, Role, Stream, now
from augment.discourse.formats import table
from augment.discourse.relation import Relation
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, PASSWORD, PATIENCE, entry, fields_of


def standing(team):
    return team.ask(lambda s: s.scalars(labels.current(Label.choice).order_by(Label.id)).all())


def taken(team):
    return team.ask(lambda session: session.scalar(select(func.sum(Pair.taken))))


def disputed(team, pairs):
    team.fill(pairs)
    team.work("ana", CAUSE)
    team.work("ben", MANNER)


def test_an_answer_from_a_page_that_was_behind_is_kept_and_does_not_stand(team):
    team.fill(1)
    team.lease("ana")
    assert team.answer("ana", "p0", CAUSE, "newer", replaces=None) is None
    assert "another window" in team.answer("ana", "p0", MANNER, "older", replaces=None)
    assert "another window" in team.answer("ana", "p0", "withdrawn", replaces="older")
    assert standing(team) == [CAUSE]
    assert team.ask(labels.latest) == 3
    team.answer("ana", "p0", CONTRAST, replaces="newer")
    assert standing(team) == [CONTRAST]


def test_a_ruling_lapses_with_an_answer_that_it_settled_and_with_nothing_else(team, cli, tmp_path):
    disputed(team, 2)
    team.rule("p0", CONTRAST), team.rule("p1", CONTRAST)
    team.answer("ana", "p0", CAUSE, comment="Only a comment is new.")
    assert len(team.curated().relations) == 2
    team.answer("ana", "p0", MANNER)
    (file := tmp_path / "labels.csv").write_text("item,annotator,label\np1,ben,Purpose\n")
    cli("labels", "import", file)
    (pair,), left_out, _ = team.curated()
    assert (pair.senses, pair.provenance["method"]) == ({MANNER: 1}, "unanimous")
    assert left_out == {"disputed": 1}


def test_two_adjudicators_get_different_disputes_and_cannot_overwrite_each_other(team):
    disputed(team, 2)
    one, other, third = (team.browser(name, Role.ADJUDICATOR) for name in ("jo", "kim", "lee"))
    assert [judge.get("/adjudicate").location for judge in (one, other, one)] == [
        f"/adjudicate/{n}" for n in (1, 2, 1)
    ]
    assert "Other adjudicators" in third.get("/adjudicate").text
    version = fields_of(other.get("/adjudicate/1"))["version"]
    assert one.form("/adjudicate/1", choice=CAUSE, version=version).status_code == 302
    refused = other.form("/adjudicate/1", choice=MANNER, version=version)
    assert refused.status_code == 409 and "Ruled by jo" in refused.text
    assert [pair.main_sense for pair in team.curated().relations] == [CAUSE]


def test_an_adjudicator_sees_directions_and_cannot_then_change_their_own_label(team):
    team.fill(1, arg2_first=True)
    judge = team.browser("judge", Role.ADJUDICATOR)
    team.work("judge", MANNER)
    team.lease("ana")
    team.answer("ana", "p0", CAUSE, direction="Result")
    page = judge.get("/adjudicate/1").text
    assert "Cause · Result" in page and "Arg2 came first" in page
    assert "final" in judge.api("answers", token="t", pair="p0", choice=CAUSE).json["notice"]
    assert standing(team) == [MANNER, CAUSE]


def test_a_form_from_the_page_of_someone_else_is_refused(team):
    disputed(team, 1)
    browser = team.browser("jo", Role.ADJUDICATOR)
    team.browser("kim", Role.ADJUDICATOR)
    form = fields_of(browser.get("/adjudicate/1"))
    browser.form("/sign-in", name="kim", password=PASSWORD)
    assert browser.form("/adjudicate/1", choice=CAUSE, **form).status_code == 401
    assert not team.curated().relations


def test_sending_a_password_form_again_changes_nothing(team):
    root = team.browser("root", Role.ADMIN)

    def send(**form):
        return re.findall(
            r"only this once: ([\w-]+)", root.form("/team", **{"name": "zoe", **form}).text
        )

    added = send(action="add", role="annotator", nonce="one")
    assert added == send(action="add", role="annotator", nonce="one") != []
    assert send(action="add", role="annotator", nonce="two") == []
    form = fields_of(root.get("/team"))
    (reset,) = send(action="password", **form)
    assert [reset] == send(action="password", **form) != added
    zoe = team.browser("zoe")  # Which gives her another password.
    assert send(action="password", **form) == []
    assert zoe.api("next").status_code == 200


def test_a_reset_lifts_the_block_on_signing_in(team):
    team.browser("ana")
    client = team.browser()
    for _ in range(people.TRIES):
        client.form("/sign-in", name="ana", password="guess")
    assert team.browser("ana").api("next").status_code == 200


@pytest.mark.parametrize("way", ["sign out", "remove and restore"])
def test_an_ended_sign_in_stays_ended_and_frees_its_pairs(team, way):
    team.fill(4)
    ana, name = team.browser("ana"), team.app.config["SESSION_COOKIE_NAME"]
    assert ana.get("/start").status_code == 200 and taken(team) == 0
    ana.api("next")
    cookie = ana.http.get_cookie(name).value
    assert taken(team) == 2
    if way == "sign out":
        ana.form("/sign-out")
    else:
        root = team.browser("root", Role.ADMIN)
        root.form("/team", action="remove", name="ana")
        root.form("/team", action="restore", name="ana")
    ana.http.set_cookie(name, cookie)
    assert (ana.api("next").status_code, taken(team)) == (401, 0)


def test_two_admins_who_remove_each_other_at_once_leave_one(team):
    admins = {"bo": team.browser("al", Role.ADMIN), "al": team.browser("bo", Role.ADMIN)}
    with ThreadPoolExecutor() as pool, team.database.writing():
        for name, admin in admins.items():
            pool.submit(admin.form, "/team", action="remove", name=name)
        time.sleep(0.5)  # Both now wait for the write lock.
    assert sum(user.active for user in team.ask(people.everyone)) == 1


@pytest.mark.parametrize(
    ("name", "typed"),
    [("İpek", "ipek"), ("प्रिया", "प्रिया"), ("O’Brien", "o'brien"), ("Zoé", "zoe\u0301")],
)
def test_names_of_the_world(cli, workspace, name, typed):
    with workspace.writing() as session:
        assert people.add(session, name) is people.named(session, typed)


def test_a_browser_holds_many_pairs_only_of_a_long_queue_and_not_for_long_once_it_leaves(team):
    team.fill(50)
    ana = team.browser("ana")
    assert [len(ana.api("next").json["pairs"]) for _ in range(2)] == [2, 4]
    team.fill(300, first=50)
    assert max(len(ana.api("next").json["pairs"]) for _ in range(12)) == 20
    ana.api("leave")
    latest = team.ask(lambda session: session.scalar(select(func.max(Assignment.expires))))
    assert latest < now() + leases.GRACE + timedelta(seconds=1)


def test_pairs_held_ahead_do_not_overrun_a_quota(team):
    team.set(want={CONTRAST: 3}, overlap=1)
    team.fill(300)
    ana = team.browser("ana")
    pairs = ana.api("next").json["pairs"]
    while pairs:
        key = pairs[0]["key"]
        pairs = ana.api("answers", token=key, pair=key, choice=CONTRAST).json["pairs"]
    assert len(standing(team)) == 4


def test_polling_a_finished_queue_does_not_wait_for_writers(team):
    disputed(team, 3)
    idle = team.browser("cy")
    with ThreadPoolExecutor() as pool, team.database.writing():
        assert "Every pair" in pool.submit(idle.api, "next").result(PATIENCE).json["reason"]


def test_labels_to_go_are_what_the_quotas_need(team):
    team.set(want={CONTRAST: 5, CAUSE: 10})
    team.fill(40)
    team.fill(3, CAUSE, first=100)
    assert team.ask(progress.by_sense, team.rules).labels_left == 2 * (5 + 3)


def test_a_gold_pair_moves_an_annotators_progress_page_just_as_a_real_one(team):
    team.set(gold_share=1)
    team.fill(3)
    with team.database.writing() as session:
        intake.add_known(session, [entry(200)], Stream.GOLD)
    ana = team.browser("ana")
    seen = []
    for _ in range(3):
        seen.append(re.findall(r'id="(?:answers|left)">(\d+)', ana.get("/progress").text))
        team.work("ana", most=1)
    assert [answers for answers, _ in seen] == ["0", "1", "2"]
    assert seen[0][1] == seen[1][1] == "6"


def test_the_downloads_survive_a_spreadsheet_and_hold_gold_answers_and_rulings(team, cli, tmp_path):
    key, comment = "68013086981122e4", "unsure;=1+1;x"
    team.set(gold_share=1)
    with team.database.writing() as session:
        pair = Relation(id=key, arg1="One.", arg2="Two.")
        intake.enqueue(session, [intake.Entry(pair)], team.rules.settings)
        intake.add_known(session, [entry(200)], Stream.GOLD)
    team.work("ana", CAUSE), team.work("ben", MANNER)
    team.answer("ana", key, CAUSE, comment=comment)
    team.rule(key, CAUSE), team.rule(key, CONTRAST)
    root = team.browser("root", Role.ADMIN)
    files = {name: root.get(f"/{name}.csv").text[1:] for name in ("labels", "gold", "rulings")}
    rows = {name: list(csv.DictReader(io.StringIO(text))) for name, text in files.items()}
    assert not any(cell.startswith("=") for cell in re.split("[;,]", files["labels"]))
    assert rows["labels"][0]["item"] == f"'{key}"
    assert [(row["label"], row["solution"]) for row in rows["gold"]] == [
        (CAUSE, CONTRAST),
        (MANNER, CONTRAST),
    ]
    assert [(row["annotator"], row["label"]) for row in rows["rulings"]] == [("judge", CONTRAST)]
    (file := tmp_path / "labels.csv").write_text(files["labels"])
    assert cli("labels", "import", file, "--json").json["unchanged"] == 2


@given(st.text('a01e;=-\t\n ,"', max_size=14))
def test_guarding_a_cell_can_be_undone(text):
    _, (cell,) = csv.reader(table.lines(["cell"], [[text]]))
    assert table.unguarded(cell) == text
    assert not re.search(r"(^|[;\t\n])[=-]", cell)
