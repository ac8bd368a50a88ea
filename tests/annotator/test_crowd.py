"""Every worker here is simulated."""

import random
import re

import pandas as pd
import pytest

from augment.annotator import crowd
from augment.annotator.agreement import reliability
from augment.annotator.answers import adjudication, imported, importing, labels
from augment.annotator.queue import intake
from augment.annotator.store import people
from augment.annotator.store.tables import Role, Stream
from augment.discourse import senses
from augment.discourse.formats.labels import Columns
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, Team, entry, until


def set_up(team, **plan):
    team.fill(30)
    with team.database.writing() as session:
        intake.add_known(session, [entry(n) for n in range(100, 104)], Stream.PRACTICE)
        intake.add_known(session, [entry(n) for n in range(200, 210)], Stream.GOLD)
    root = team.browser("root", Role.ADMIN)
    codes = {"completion_code": "DONE", "screened_code": "OUT"}
    assert root.form("/crowds", name="Pilot", consent="Our terms.", **codes, **plan).location
    return root, re.search(r"/join/[\w-]+", root.get("/crowds").text)[0]


def work(team, link, name, choice=CONTRAST, qualifying=CONTRAST):
    """Returns the client, the pairs that it was shown, and its code."""
    worker, shown = team.browser(), []
    assert worker.form(link, worker=name, consent="on").location == "/"
    reply = worker.api("next").json
    while reply["pairs"]:
        shown.append(pair := reply["pairs"][0])
        said = qualifying if pair["practice"] else choice
        reply = worker.api("answers", token=name + pair["key"], pair=pair["key"], choice=said).json
    return worker, shown, reply["finish"]["code"]


def test_a_worker_consents_qualifies_meets_gold_early_and_stops_at_the_cap(team):
    team.set(gold_share=0)
    root, link = set_up(team, cap=12)
    for platform in ("PROLIFIC_PID", "workerId"):
        page = team.browser().get(f"{link}?{platform}=A1b2").text
        assert "Our terms." in page and 'value="A1b2"' in page
    assert team.browser().form(link, worker="A1b2").status_code == 400
    worker, shown, code = work(team, link, "A1b2")
    kinds = "".join(pair["key"][1] if len(pair["key"]) == 4 else "." for pair in shown)
    assert re.fullmatch(r"1111\.{0,2}2\.\.2\.\.2\.+", kinds) and (len(shown), code) == (16, "DONE")
    assert not any(re.search("whereas|Contrast", str(pair)) for pair in shown)
    assert "href" not in worker.get("/").text.partition("<header>")[2].partition("</header>")[0]
    assert work(team, link, "a1B2")[1:] == ([], "DONE")
    assert "12 of 12" in root.get("/crowds").text and "3 of 3" in root.get("/crowds").text


def test_a_worker_who_fails_gets_no_real_pair_and_no_second_try(team):
    _, link = set_up(team)
    worker, shown, code = work(team, link, "w", qualifying=CAUSE)
    assert (len(shown), code) == (4, "OUT")
    for pair in shown:
        reply = worker.api("answers", token=pair["key"], pair=pair["key"], choice=CONTRAST)
    assert reply.json["pairs"] == []


def test_a_closed_or_full_crowd_and_a_bad_id_are_refused(team):
    root, link = set_up(team, places=2, cap=1)
    work(team, link, "one")

    def refusal(name):
        return team.browser().form(link, worker=name, consent="on").text

    assert "not a worker id" in refusal("{{%PROLIFIC_PID%}}")
    root.form("/crowds/open", crowd=1, open=0)
    assert "no more workers" in refusal("two")
    root.form("/crowds/open", crowd=1, open=1)
    work(team, link, "two")
    assert "no more workers" in refusal("three")


def test_ten_votes_become_a_soft_label_by_default_and_the_team_keeps_its_own_pairs(team, cli):
    team.set(gold_share=0)
    _, link = set_up(team, cap=3, pass_mark=0)
    teams = set(team.work("ana", most=5)[4:])
    for n in range(10):
        assert team.curated().relations == []
        work(team, link, f"w{n}", CAUSE if n < 7 else MANNER)
    curated = team.curated().relations
    assert len(curated) == 2 and not teams & {pair.id for pair in curated}
    for pair in curated:
        assert pair.senses == pytest.approx({CAUSE: 0.7, MANNER: 0.3})
    assert team.ask(adjudication.waiting, team.rules) == 0
    assert cli("curate", "--json").json["origins"] == {"crowd": 20}


def test_a_crowds_pair_is_rejected_only_if_half_reject_it():
    def outcome(*choices):
        return labels.outcome([(choice, None) for choice in choices], None, by_crowd=True)

    assert (
        outcome("no-relation", "no-relation", "no-relation", CAUSE, CAUSE, MANNER, CONTRAST)
        == CAUSE
    )
    assert outcome("no-relation", CAUSE) == "no-relation"


def test_the_connectives_cover_every_sense_of_every_label_set():
    assert set(crowd.CONNECTIVES.values()) <= set(senses.ALL)
    for label_set in senses.LABEL_SETS.values():
        covered = {senses.at_level(s, 2) for s in crowd.connectives(label_set).values()}
        assert covered == set(label_set.level2)


def simulated(rng, items, votes):
    """Seven people are right 55 to 85% of the time. Two guess, and one always says the same."""
    answers = senses.LABEL_SETS["costa"].level2
    truth = rng.choices(answers, [1 / n for n in range(1, 15)], k=items)
    skill = {f"p{n}": 0.55 + 0.05 * n for n in range(7)} | dict.fromkeys(["s1", "s2", "s3"], 0)
    rows = [
        (item, name, right if rng.random() < skill[name] else guess, 9.0)
        for item, right in enumerate(truth)
        for name in rng.sample(sorted(skill), votes)
        for guess in [answers[3] if name == "s3" else rng.choice(answers)]
    ]
    return truth, pd.DataFrame(rows, columns=["item", "annotator", "label", "seconds"])


def test_three_spammers_in_ten_are_flagged_and_weighting_beats_the_majority():
    truth, table = simulated(random.Random(0), 400, 3)
    table.loc[table["annotator"] == "p6", "seconds"] = 1.0
    flags = {person.name: person.flags for person in reliability.by_person(table) if person.flags}
    assert flags == {"p6": ["too fast"]} | {f"s{n}": ["answers at random"] for n in (1, 2, 3)}
    weighted = reliability.fit(table, sure=0).choices
    majority = table.groupby("item")["label"].agg(lambda votes: votes.value_counts().index[0])
    right = [sum(choices[n] == s for n, s in enumerate(truth)) for choices in (weighted, majority)]
    assert right[0] > right[1] + 20


def test_a_competence_has_an_interval_that_narrows_with_more_labels():
    widths = []
    for items in (100, 900):
        persons = reliability.by_person(simulated(random.Random(0), items, 3)[1])
        (person,) = (person for person in persons if person.name == "p3")
        low, high = person.interval
        assert low < person.competence < high and low < 0.7 < high
        widths.append(high - low)
    assert 2 < widths[0] / widths[1] < 4


def test_of_two_people_who_only_meet_each_other_neither_is_judged():
    _, table = simulated(random.Random(0), 200, 2)
    table["annotator"] = ["ana", "ben"] * 100 + ["cy", "di"] * 100
    assert reliability.fit(table) == ({}, {})


def test_the_weighted_policy_and_the_page_follow_the_reliable(team, cli, workspace):
    workspace.path.mkdir(exist_ok=True)
    workspace.settings_file.write_text("[annotation]\noverlap = 3")
    team.set(overlap=3)
    team.fill(41)
    answers, rng = team.rules.labels.level2, random.Random(0)
    for name in ("ana", "ben", "sam"):
        while keys := team.lease(name):
            n = int(keys[0][1:])
            said = rng.choice(answers) if name == "sam" else answers[n % 14]
            team.answer(name, keys[0], said)
    assert [p["name"] for p in cli("reliability", "--json").json if p["flags"]] == ["sam"]
    assert cli("curate", "--policy", "weighted", "--json").json["methods"] == {"weighted": 41}
    judge = team.browser("judge", Role.ADJUDICATOR)
    until(lambda: "being worked out" not in judge.get("/reliability").text)
    assert judge.get("/reliability").text.count("answers at random") == 1


def test_a_crowds_labels_are_imported_from_our_own_download(team, tmp_path):
    root, link = set_up(team, cap=4)
    work(team, link, "A1b2")
    (file := tmp_path / "labels.csv").write_bytes(root.get("/labels.csv").data)
    incoming = imported.read(file, Columns())
    other = Team(f"sqlite:///{tmp_path / 'other.db'}")
    other.fill(30)
    again, elsewhere = (importing.store(t.database, incoming, t.rules) for t in (team, other))
    assert again.unchanged == elsewhere.added == len(incoming) > 0
    assert other.ask(people.named, "crowd/a1b2").role == Role.WORKER
    other.database.close()
