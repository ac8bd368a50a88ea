import sqlite3
import threading
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from augment import server
from augment.annotator.queue import progress
from augment.annotator.store.database import REVISION, Database
from augment.annotator.store.tables import Base
from augment.discourse.errors import UserError
from augment.selection import quotas
from augment.workspace import Workspace
from tests.annotator.conftest import Team


def test_the_migrations_give_the_models(team):
    with team.database.reading() as session:
        context = MigrationContext.configure(session.connection())
        assert compare_metadata(context, Base.metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_database_from_a_newer_release_is_left_alone(team, database_url):
    with team.database.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer"):
        Database(database_url)


def test_a_backup_taken_during_work_is_consistent(team, cli, tmp_path):
    team.fill(80)
    team.work("ana", most=5)
    worker = threading.Thread(target=team.work, args=["ben"])
    worker.start()
    rows = cli("backup", tmp_path / "copy.db", "--json").json
    worker.join()
    with closing(sqlite3.connect(tmp_path / "copy.db")) as copy:
        assert copy.execute("SELECT SUM(answers) FROM pairs").fetchone()[0] == rows["labels"] >= 5
    assert "exists already" in cli.error("backup", tmp_path / "copy.db")


def test_a_restored_database_carries_on_and_cannot_be_overwritten(database_url, cli, tmp_path):
    old = Team(f"sqlite:///{tmp_path / 'old.db'}")
    old.fill(4)
    old.work("ana")
    old.database.close()
    assert cli("restore", tmp_path / "old.db", "--json").json["labels"] == 4
    new = Team(database_url)
    assert (new.work("ana"), len(new.work("ben"))) == ([], 4)
    assert "already has" in cli.error("restore", tmp_path / "old.db")
    assert new.ask(progress.by_sense, new.rules).labels == 8
    new.database.close()


def test_a_file_that_is_no_backup_is_refused(cli, workspace, tmp_path):
    (file := tmp_path / "notes.db").write_text("not a database, just some notes")
    assert "cannot be opened" in cli.error("restore", file)
    assert not workspace.path.exists()


def test_each_workspace_has_its_own_lasting_secret(tmp_path):
    one, again, other = (server.create_app(tmp_path / name).secret_key for name in "aab")
    assert one == again != other


def test_a_running_server_takes_up_new_settings_and_survives_bad_ones(workspace):
    rules = server.create_app(workspace.path).extensions["site"].rules
    assert rules().settings.overlap == 2
    workspace.settings_file.write_text("[annotation]\noverlap = 3")
    assert rules().settings.overlap == 3
    workspace.settings_file.write_text("[annotation]\noverlap = ")
    assert rules().settings.overlap == 3
    with pytest.raises(UserError, match=r"augment\.toml"):
        quotas.rules(Workspace(workspace.path))
