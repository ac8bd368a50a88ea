"""Drawing a test set after other work, and drawing it again."""

import pytest

from augment import UserError, evaluate, extract, reserve, train
from augment.annotator.queue import batches, reserved
from tests.annotator.conftest import Team
from tests.augment.conftest import configure
from tests.augment.test_naming import QUICK, episode, write_episodes, write_table
from tests.augment.test_own_text import upcoming

ALL = {"pairs": 200, "scan": 200}


@pytest.fixture
def texts(tmp_path):
    return write_episodes(tmp_path / "texts", range(1, 11))


def state(workspace):
    with workspace.reading() as session:
        facts = reserved.documents(session), batches.listed(session)
    return {pair.key: (pair.stream, pair.relation) for pair in upcoming(workspace)}, facts


def test_a_run_is_not_scored_on_documents_that_it_learnt_before_they_were_reserved(
    cli, workspace, sample, texts, tiny
):
    configure(workspace, f"[training]\nencoder = '{tiny}'\n[annotation]\noverlap = 1")
    for n in range(4):
        ending = f"The crew never painted hull {n}. Instead, they repaired all {n} of the sails."
        (texts / f"episode{n}.txt").write_text(f"{episode(n + 1)}\n\n{ending}")
    extract(workspace, "text", [texts], senses="Substitution", sample=0, **QUICK)
    assert train(workspace, "sample", name="before").unreviewed == 4
    assert "before learnt from 4 reserved" in cli("reserve", texts, "--share", 1).out
    train(workspace, "sample", name="after", weak=True)
    Team(workspace.database_url).work("ana")
    scores = [evaluate(workspace, name) for name in ("before", "after")]
    assert [(s.level2.n, s.seen_in_training) for s in scores] == [(48, 36), (84, 0)]


def test_prose_is_not_taken_for_teds(workspace, texts, tmp_path):
    def sources(path):
        reserve(workspace, [path], share=1, **ALL)
        return {pair.relation.source for pair in upcoming(workspace) if pair.stream == "reserved"}

    extract(workspace, "ted", [talks := write_episodes(tmp_path / "talks", [20])], **QUICK)
    assert sources(texts) == {"text"}
    assert sources(talks) == sources(write_table(tmp_path / "talks.csv", [30])) == {"ted"}


@pytest.mark.parametrize("from_text", [True, False])
def test_undoing_puts_the_queue_back(cli, workspace, database_url, texts, from_text):
    extract(workspace, "text", [texts], sample=40, **QUICK)
    before = state(workspace)
    for share in (0.9, 0.6):
        drawn = reserve(workspace, [texts] * from_text, share=share, **ALL)
    assert len(state(workspace)[1][0]) == drawn.documents < 10
    assert cli("reserve", "--undo", "--json").json["pairs"] == drawn.pairs
    assert state(workspace) == before
    assert "no test set" in cli.error("reserve", "--undo")


def test_a_failed_second_draw_keeps_the_first(workspace, texts):
    reserve(workspace, [texts], share=0.5, **ALL)
    before = state(workspace)
    with pytest.raises(UserError, match="does not exist"):
        reserve(workspace, [texts / "missing"])
    assert state(workspace) == before


@pytest.mark.parametrize("answers", [0, 1])
def test_a_test_set_that_someone_works_on_stays(cli, workspace, texts, answers):
    reserve(workspace, [texts], share=1, **ALL)
    team = Team(workspace.database_url)
    team.work("ana", most=1) if answers else team.lease("ana")
    assert all("so it stays" in cli.error("reserve", more) for more in ("--undo", texts))
