import json
from dataclasses import dataclass

import pytest
from hypothesis import settings

from augment.cli import main
from augment.workspace import Workspace

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.delenv("AUGMENT_WORKSPACE", raising=False)
    monkeypatch.delenv("AUGMENT_DATABASE_URL", raising=False)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def cli(workspace, capsys):
    """Run `augment ARGUMENTS` on the test's workspace."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(["-w", str(workspace.path), *map(str, arguments)])
        return Outcome(stop.value.code, *capsys.readouterr())

    return run
