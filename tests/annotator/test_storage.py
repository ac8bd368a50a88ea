"""A database file that is deleted, replaced, damaged or out of place."""

import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

import httpx
import pytest
from sqlalchemy import func, select

from augment.annotator.store.tables import Label
from augment.workspace import Workspace, backups
from tests.annotator.conftest import CONTRAST, Team
from tests.conftest import CommandLine, serving

RELEASED = Path(__file__).parents[1] / "released" / "format-1.zip"


@pytest.fixture
def team(workspace):
    team = Team(workspace.database_url)
    team.fill(40)
    team.work("ben", most=3)
    yield team
    team.database.close()


def labels_in(workspace):
    with workspace.reading() as session:
        assert session.connection().exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
        return session.scalar(select(func.count(Label.id)))


def save(browser, pair):
    return browser.api("answers", token=pair, pair=pair, choice=CONTRAST).status_code


def delete(file, backup):
    file.unlink()


def delete_and_restore(file, backup):
    file.unlink()
    backups.restore(Workspace(file.parent), backup)


def wipe_and_restore(file, backup):
    shutil.rmtree(file.parent)
    backups.restore(Workspace(file.parent), backup)


@pytest.mark.parametrize(
    ("mishap", "left"),
    [
        (delete, 0),
        (delete_and_restore, 3),
        (wipe_and_restore, 3),
        (lambda file, backup: backup.replace(file), 3),
        (lambda file, backup: shutil.copyfile(backup, file), 3),
        (lambda file, backup: Path(f"{file}-wal").unlink(), 4),
    ],
)
def test_no_save_is_acknowledged_once_the_file_is_gone(team, workspace, tmp_path, mishap, left):
    browser = team.browser("ana")
    backups.backup(workspace, tmp_path / "backup.db")
    first, second, *_ = (pair["key"] for pair in browser.api("next").json["pairs"])
    assert save(browser, first) == 200
    mishap(workspace.database_file, tmp_path / "backup.db")
    assert [save(browser, second), save(browser, second), browser.get("/").status_code] == [503] * 3
    team.database.close()
    assert labels_in(workspace) == left


def test_an_earlier_copy_of_the_same_file_is_noticed(team, workspace, tmp_path):
    def checkpoint():
        with closing(sqlite3.connect(workspace.database_file)) as connection:
            connection.execute("PRAGMA wal_checkpoint")

    browser = team.browser("ana")
    pair = browser.api("next").json["pairs"][0]["key"]
    checkpoint()
    shutil.copyfile(workspace.database_file, tmp_path / "copy.db")
    team.work("ben", most=2)
    checkpoint()
    team.work("ben", most=2)
    shutil.copyfile(tmp_path / "copy.db", workspace.database_file)
    assert save(browser, pair) == 503
    team.database.close()
    assert labels_in(workspace) == 3


def test_a_file_that_is_moved_away_has_every_acknowledged_label(team, workspace, tmp_path):
    browser, elsewhere = team.browser("ana"), Workspace(tmp_path)
    workspace.database_file.rename(elsewhere.database_file)
    assert browser.api("next").status_code == 503
    assert labels_in(elsewhere) == 3


def test_a_killed_servers_log_is_not_replayed_into_another_file(team, workspace, cli, tmp_path):
    cli("backup", tmp_path / "backup.db")
    team.database.close()
    with serving(workspace) as server:
        cli("user", "add", "cy")
        assert httpx.get(f"{server.url}sign-in").status_code == 200
    (tmp_path / "backup.db").replace(workspace.database_file)
    assert "belongs to the database that was there before" in cli.error("status")


def scramble(file):
    with file.open("r+b") as opened:
        opened.seek(8192)
        opened.write(b"\xff" * (file.stat().st_size - 8192))


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: os.truncate(file, 0),
        lambda file: os.truncate(file, 1),
        lambda file: os.truncate(file, 8192),
        lambda file: os.truncate(file, file.stat().st_size - 100),
        lambda file: file.write_text("Some notes. " * 100),
        scramble,
    ],
)
def test_a_damaged_file_is_explained_and_left_alone(team, workspace, cli, tmp_path, damage):
    team.database.close()
    damage(workspace.database_file)
    before = workspace.database_file.read_bytes()
    for command in ("status", "user add cy", "serve --port 0", f"backup {tmp_path}/copy.db"):
        assert "augment.db is damaged" in cli.error(*command.split())
    assert workspace.database_file.read_bytes() == before
    assert {path.name for path in tmp_path.rglob("*")} == {"workspace", "augment.db"}


@pytest.mark.parametrize("name", ["my%20talks", "why?", "a?mode=ro#b c"])
def test_any_name_will_do_for_a_workspace_and_a_backup(tmp_path, capsys, name):
    first, second = (CommandLine(Workspace(tmp_path / f"{name}{n}"), capsys) for n in (1, 2))
    first("user", "add", "ana")
    first("backup", tmp_path / name)
    assert second("restore", tmp_path / name, "--json").json["users"] == 1
    files = {path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {Path(name), Path(f"{name}1/augment.db"), Path(f"{name}2/augment.db")}


@pytest.mark.parametrize("name", ["my%20talks", "why?"])
def test_labels_that_an_earlier_release_misplaced_are_found(tmp_path, caplog, name):
    stray = tmp_path / unquote(f"{name}/augment.db".partition("?")[0])
    stray.parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(RELEASED) as released:
        stray.write_bytes(original := released.read("workspace/augment.db"))
    assert labels_in(Workspace(tmp_path / name)) > 0
    assert str(stray) in caplog.text and stray.read_bytes() == original
