import json
import os
import subprocess
import sys
import uuid
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import settings

from augment.cli.app import main
from augment.workspace import Workspace

DEMO = Path(__file__).parents[1] / "demo"
AUGMENT = Path(sys.executable).with_name("augment")
STRIPPED_AND_CHECKED = (
    "extract",
    "--source",
    "ted",
    DEMO / "talks",
    "--sample",
    0,
    "--no-implicit",
)
STRIPPED = (*STRIPPED_AND_CHECKED, "--no-check")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@dataclass
class Output:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@dataclass
class CommandLine:
    """Runs `augment ARGUMENTS` on a workspace. An exit code that was not asked for fails."""

    workspace: Workspace
    capsys: pytest.CaptureFixture

    def __call__(self, *arguments, code=0):
        with pytest.raises(SystemExit) as stop:
            main(["-w", str(self.workspace.path), *map(str, arguments)])
        output = Output(*self.capsys.readouterr())
        assert stop.value.code == code, (arguments, output.err)
        return output

    def error(self, *arguments):
        """The message of a command that must be refused."""
        output = self(*arguments, code=1)
        assert output.out == ""
        return output.err


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for name in ("AUGMENT_WORKSPACE", "AUGMENT_DATABASE_URL", "LABEL_STUDIO_URL"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True, scope="session")
def _own_encoder_cache(tmp_path_factory):
    """One for the whole run, which its processes share."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    os.environ["AUGMENT_CACHE"] = str(root / "encoders")


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture
def cli(workspace, capsys):
    return CommandLine(workspace, capsys)


@pytest.fixture
def sample(cli):
    """Imports the demo's corpus as `sample`."""
    return cli(
        "import", "--source", "jsonl", DEMO / "corpus.jsonl", "--name", "sample", "--json"
    ).json


@pytest.fixture
def queued(cli, sample):
    """Queues the stripped pairs of the demo's talks."""
    return cli(*STRIPPED, "--json").json


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.service)])
def database_url(request, workspace, monkeypatch):
    """A fresh database of each kind, as the workspace's."""
    if request.param == "sqlite":
        yield workspace.database_url
        return
    server, name = sa.make_url(os.environ["TEST_POSTGRES_URL"]), f"test_{uuid.uuid4().hex}"
    engine = sa.create_engine(
        server.set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT"
    )
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        url = server.set(database=name).render_as_string(hide_password=False)
        monkeypatch.setenv("AUGMENT_DATABASE_URL", url)
        yield url
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    engine.dispose()


@contextmanager
def serving(workspace, port=0, *options):
    """A real server process. Yields it, with the addresses that it printed, such as `url`."""
    command = [AUGMENT, "-w", workspace.path, "serve", "--port", str(port), "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            vars(server).update(json.loads(server.stdout.readline()))
            yield server
        finally:
            server.kill()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with RoBERTa's tokeniser and a small random encoder, for tests of mechanics."""
    import torch
    from transformers import AutoTokenizer, RobertaConfig, RobertaForMaskedLM, RobertaModel

    folder = tmp_path_factory.mktemp("tiny")
    AutoTokenizer.from_pretrained("FacebookAI/roberta-base").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = RobertaConfig(
        **shape, intermediate_size=32, max_position_embeddings=514, initializer_range=0.3
    )
    encoder, network = RobertaModel(config), RobertaForMaskedLM(config)
    network.roberta.load_state_dict(encoder.state_dict(), strict=False)
    network.save_pretrained(folder)
    return str(folder)


def git(repository):
    """Commit everything in a folder, and return the commit."""
    who = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "core.autocrlf=false"]
    for step in (["init"], ["add", "."], ["commit", "-m", "Test"], ["rev-parse", "HEAD"]):
        output = subprocess.check_output(["git", "-C", repository, *who, *step], text=True)
    return output.strip()


def write_pdtb(root, name, text, *relations, gold="gold"):
    """One stand-off document. A relation is (type, connective, sense, arg1, arg2), as text."""

    def span(piece):
        return ";".join(f"{text.index(p)}..{text.index(p) + len(p)}" for p in piece.split("…"))

    lines = []
    for kind, connective, sense, arg1, arg2 in relations:
        fields = [""] * 34
        fields[0], fields[8], fields[14], fields[20] = kind, sense, span(arg1), span(arg2)
        fields[1 if kind == "Explicit" else 7] = (
            span(connective) if kind == "Explicit" else connective
        )
        lines.append("|".join(fields))
    encoding = "latin-1" if name.startswith("wsj_") else "utf-8"
    for tree, content in ((gold, "\n".join(lines) + "\n"), ("raw", text)):
        (root / tree / "00").mkdir(parents=True, exist_ok=True)
        (root / tree / "00" / name).write_bytes(content.encode(encoding))
    return root
