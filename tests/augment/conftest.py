import pytest
from msgspec.structs import replace

from augment.discourse.formats import jsonl
from tests.annotator.conftest import CAUSE, CONTRAST, MANNER, Team
from tests.model.samples import ROWS


def configure(workspace, text):
    workspace.path.mkdir(exist_ok=True)
    workspace.settings_file.write_text(text)


def label_the_sample(cli, folder, rows=ROWS, split="train"):
    """Queue the demo's corpus as the team's random sample, under its model-written labels."""
    blank = [replace(r, split=split, senses={}, document=r.id, connective="") for r in rows]
    jsonl.write(blank, file := folder / "pairs.jsonl")
    cli("extract", "--source", "pairs", file, "--sample", len(blank))
    lines = "".join(f"{r.id},a-model,{r.main_sense}\n" for r in rows)
    (table := folder / "labels.csv").write_text(f"item,annotator,label\n{lines}")
    cli("labels", "import", table, "--model")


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
