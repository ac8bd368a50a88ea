"""Against a real Label Studio, which `.ci/with-services` starts."""

import os
import socket

import pytest
from label_studio_sdk import LabelStudio
from label_studio_sdk.projects.client import ProjectsClient
from sqlalchemy import func, select

from augment.annotator import labelstudio
from augment.annotator.answers import labels
from augment.annotator.store.tables import Label, Pair, User
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, Team

pytestmark = pytest.mark.service


@pytest.fixture
def studio(monkeypatch):
    url, key = os.environ["TEST_LABEL_STUDIO_URL"], os.environ["TEST_LABEL_STUDIO_KEY"]
    monkeypatch.setenv("LABEL_STUDIO_URL", url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", key)
    return LabelStudio(base_url=url, api_key=key)


@pytest.fixture
def team(workspace):
    team = Team(workspace.database_url)
    team.fill(6)
    return team


def tasks(studio, project):
    found = [(task.data["key"], task.id) for task in studio.tasks.list(project=project)]
    assert len(found) == len(dict(found))
    return dict(found)


def choose(title):
    return [
        {"from_name": "choice", "to_name": "arg2", "type": "choices", "value": {"choices": [title]}}
    ]


def standing(team):
    return sorted(
        team.ask(lambda s: s.execute(labels.standing(Pair.key, User.name, Label.choice)).all())
    )


def test_pushed_pairs_are_sent_once_and_leave_our_queue(cli, team, studio):
    held = team.lease("ana")
    assert cli("labelstudio", "push", "--limit", 1, "--json").json["sent"] == 1
    assert cli("labelstudio", "push", "--json").json["sent"] == 3
    again = cli("labelstudio", "push", "--json").json
    assert again["sent"] == 0
    assert set(tasks(studio, again["project"])) == {f"p{i}" for i in range(6)} - set(held)
    assert team.work("ben") == held
    project = studio.projects.get(again["project"])
    assert project.maximum_annotations == 2 and 'value="Cause" hotkey="q"' in project.label_config


def test_a_push_that_is_cut_off_after_the_server_took_a_batch_doubles_nothing(
    cli, team, studio, monkeypatch
):
    send = ProjectsClient.import_tasks

    def send_and_die(*arguments, **options):
        send(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(labelstudio, "BATCH", 4)
        patch.setattr(ProjectsClient, "import_tasks", send_and_die)
        cli("labelstudio", "push", code=130)
    result = cli("labelstudio", "push", "--json").json
    assert (result["sent"], len(tasks(studio, result["project"]))) == (2, 6)


def test_labels_edits_skips_and_deletions_arrive(cli, team, studio):
    task = tasks(studio, cli("labelstudio", "push", "--json").json["project"])
    other = studio.users.create(email="Second@example.org", username="second").id
    admin, second = "admin@example.org", "second@example.org"

    def pull():
        result = cli("labelstudio", "pull", "--json").json
        return result["new"], result["changed"], result["withdrawn"], len(result["unusable"])

    edited = studio.annotations.create(task["p0"], result=choose("Cause"))
    studio.annotations.create(task["p0"], result=choose("Manner"), completed_by=other)
    studio.annotations.create(task["p1"], result=choose("Contrast"))
    newer = studio.annotations.create(task["p1"], result=choose("Cause"))
    deleted = studio.annotations.create(task["p2"], result=choose("No relation"))
    studio.annotations.create(task["p3"], result=[], was_cancelled=True)
    studio.annotations.create(task["p4"], result=choose("Made up"))
    assert (pull(), pull()) == ((5, 0, 0, 1), (0, 0, 0, 1))
    assert standing(team) == [
        ("p0", admin, CAUSE),
        ("p0", second, MANNER),
        ("p1", admin, CAUSE),
        ("p2", admin, "no-relation"),
    ]

    studio.annotations.update(edited.id, result=choose("Manner"))
    for annotation in (newer, deleted):
        studio.annotations.delete(annotation.id)
    assert (pull(), pull()) == ((0, 2, 1, 1), (0, 0, 0, 1))
    assert standing(team) == [
        ("p0", admin, MANNER),
        ("p0", second, MANNER),
        ("p1", admin, CONTRAST),
    ]
    assert team.ask(lambda session: session.scalar(select(func.count(Label.id)))) == 8
    assert cli("curate", "--json").json["origins"] == {"labelstudio": 2}
    assert cli("agreement", "--json").json["raw"]["value"] == 1


def test_a_deleted_project_costs_no_label_and_its_pairs_can_come_back(cli, team, studio):
    project = cli("labelstudio", "push", "--json").json["project"]
    studio.annotations.create(tasks(studio, project)["p0"], result=choose("Cause"))
    cli("labelstudio", "pull")
    studio.projects.delete(project)
    for command in ("push", "pull"):
        assert "labelstudio release" in cli.error("labelstudio", command)
    assert len(standing(team)) == 1
    cli("labelstudio", "release")
    assert len(team.work("ana")) == 6


def test_a_wrong_key_and_a_stopped_server_are_explained(cli, team, studio, monkeypatch, workspace):
    cli("labelstudio", "push")
    key = os.environ["LABEL_STUDIO_API_KEY"]
    assert not any(key.encode() in file.read_bytes() for file in workspace.path.glob("augment.db*"))
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "not-the-key")
    message = cli.error("labelstudio", "pull")
    assert "refused the key" in message and "not-the-key" not in message
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        monkeypatch.setenv("LABEL_STUDIO_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert "does not answer" in cli.error("labelstudio", "push")
