"""The worker, beside real servers."""

import time
from contextlib import ExitStack

import psutil
import pytest

from augment import create_app
from augment.annotator.queue import intake
from augment.annotator.store.tables import Role
from augment.background import jobs
from augment.background.board import Board
from augment.retraining import runs
from augment.selection import quotas
from tests.annotator.conftest import CAUSE, CONTRAST, Team
from tests.augment.conftest import configure
from tests.conftest import STRIPPED, serving


def eventually(condition):
    deadline = time.monotonic() + 180
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


def workers(*servers):
    """The servers' children that have loaded torch."""
    children = (child for server in servers for child in psutil.Process(server.pid).children())
    return [child for child in children if any("libtorch" in m.path for m in child.memory_maps())]


def order(workspace):
    with workspace.reading() as session:
        return [pair.key for pair in intake.upcoming(session, quotas.rules(workspace))][-15:]


@pytest.fixture
def team(cli, workspace, sample, tiny):
    rules = "[annotation]\noverlap = 1\nrandom_first = 0"
    configure(workspace, f"refit_every = 5\n[training]\nencoder = '{tiny}'\n{rules}")
    cli(*STRIPPED)
    cli("train", "--corpus", "sample")
    team = Team(workspace.database_url)
    team.rules, team.app = quotas.rules(workspace), create_app(workspace.path)
    return team


def test_one_worker_learns_survives_a_crash_and_runs_an_admins_round(cli, workspace, team):
    admin, board, before = team.browser("ana", Role.ADMIN), Board(workspace), order(workspace)
    assert "No worker is running" in admin.get("/model").text
    assert team.browser("ben").get("/model").status_code == 403
    with ExitStack() as stack:
        servers = [stack.enter_context(serving(workspace)) for _ in range(2)]
        team.work("ben", CONTRAST, most=5)
        (worker,) = eventually(lambda: workers(*servers))
        worker.kill()
        eventually(lambda: "The worker stopped" in admin.get("/model").text)

        team.work("ben", CAUSE, most=5)
        eventually(lambda: "Learnt from 10 labelled pairs" in admin.get("/model").text)
        assert order(workspace) != before and workspace.runs.names() == ["fast-1"]

        admin.form("/model")
        verdict = eventually(lambda: board.status.outcomes.get("round"))
        assert verdict.text.startswith("Adding 10 labelled pairs") and not verdict.failed
        assert (
            verdict.text in admin.get("/model").text
            and verdict.text in workspace.report.read_text()
        )
        (worker,) = workers(*servers)
    eventually(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)
    assert cli("status", "--json").json["labels"] == 10


@pytest.mark.parametrize(("current", "expected"), [("full", "full"), ("tuned", "fast")])
def test_an_admins_round_keeps_to_a_frozen_preset(cli, workspace, team, current, expected):
    cli("train", "--corpus", "sample", "--preset", current, "--name", "mine")
    workspace.current_run = "mine"
    team.work("ben", CAUSE, most=5)
    jobs.full_round(workspace)
    assert runs.load(workspace, "round-1").settings.preset == expected
