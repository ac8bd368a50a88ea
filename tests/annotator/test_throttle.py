"""What the server does so that saves stay quick."""

import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from sqlalchemy import update

from augment.annotator.answers import labels
from augment.annotator.queue import batches, leases
from augment.annotator.store.tables import Pair
from augment.annotator.web import figures, priority
from tests.annotator.conftest import CAUSE, PATIENCE, until


def test_a_request_that_is_under_way_pauses_for_a_save_and_never_blocks_it(team, monkeypatch):
    monkeypatch.setattr(priority, "PATIENCE", PATIENCE)
    team.fill(10)
    ana, ben = team.browser("ana"), team.browser("ben")
    key = ana.api("next").json["pairs"][0]["key"]
    polling, saving, steps = threading.Event(), threading.Event(), []
    may_have_work, record = leases.may_have_work, labels.record

    def poll(*arguments):
        polling.set()
        saving.wait(PATIENCE)
        found = may_have_work(*arguments)
        steps.append("polled")
        return found

    def save(*arguments):
        saving.set()
        threading.Event().wait(0.3)
        steps.append("saved")
        return record(*arguments)

    monkeypatch.setattr(leases, "may_have_work", poll)
    monkeypatch.setattr(labels, "record", save)
    with ThreadPoolExecutor() as pool:
        asked = pool.submit(ben.api, "next")
        polling.wait(PATIENCE)
        assert ana.api("answers", token="t", pair=key, choice=CAUSE).status_code == 200
    assert asked.result().json["pairs"] and steps == ["saved", "polled"]


def test_figures_rest_after_a_few_labels_but_not_after_a_withdrawal(team, monkeypatch):
    monkeypatch.setattr(figures, "QUICK", 0)
    monkeypatch.setattr(figures, "FEW", 0.5)
    monkeypatch.setattr(figures, "REST", timedelta(days=1))
    team.fill(10)
    team.work("ana", most=6)
    agreement = figures.Figures(team.database, "agreement")
    until(lambda: agreement.get()[1])
    team.work("ben", most=2)
    assert not agreement.get()[1] and not agreement._working.locked()
    with team.database.writing() as session:
        session.execute(update(Pair).where(Pair.key == "p0").values(batch="ted-1"))
        batches.withdraw(session, "ted-1")
    until(lambda: agreement.get()[1])
