import pytest

from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, Team


def configure(workspace, text):
    workspace.path.mkdir(exist_ok=True)
    workspace.settings_file.write_text(text)


@pytest.fixture
def labelled(workspace, queued, tiny):
    """Five pairs agreed, two disputed, one rejected and one with a single label."""
    configure(workspace, f"[training]\nencoder = '{tiny}'")
    team = Team(workspace.database_url)
    for name, other in (("ana", CAUSE), ("ben", MANNER)):
        for choice in [CONTRAST] * 5 + [other] * 2 + ["no-relation"]:
            team.work(name, choice, most=1)
    team.work("ana", most=1)
    return team
