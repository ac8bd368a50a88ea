from sqlalchemy import select

import augment
from augment.annotator.answers import boundaries
from augment.annotator.store.tables import Pair
from tests.annotator.conftest import Team

PLACES = ("farm", "school", "church", "station", "market", "castle")
WAYS = ("running in circles", "burning old chairs", "drinking hot tea")


def extract(workspace, file, places):
    """Queue a story about each place, and return the pairs in the queue that are about them."""
    stories = (
        f"We walked to the {place}, and we kept the {place} warm by {way} at the {place}."
        for place, way in zip(places, WAYS * 2, strict=False)
    )
    file.write_text(" ".join(stories))
    augment.extract(workspace, "ted", [file], sample=0, implicit=False)
    with workspace.reading() as session:
        pairs = list(session.scalars(select(Pair)))
        return {
            p.key: boundaries.setting(p) for p in pairs if p.relation.document.startswith(file.stem)
        }


def test_a_later_extract_cuts_pairs_as_the_team_corrected_them(workspace, tmp_path):
    workspace.path.mkdir(exist_ok=True)
    workspace.settings_file.write_text("[annotation]\noverlap = 1")
    first = extract(workspace, tmp_path / "first.txt", PLACES)
    (was_whole,) = {pair.relation.arg1.startswith("We walked") for pair in first.values()}
    team = Team(workspace.database_url)
    team.set(overlap=1)
    for key in team.work("ana"):
        text, (_, end, *arg2) = first[key].text, first[key].bounds
        start = text.rindex("we kept" if was_whole else "We walked", 0, end)
        team.answer("ana", key, "Expansion.Manner", bounds=(start, end, *arg2))
    (later,) = extract(workspace, tmp_path / "later.txt", ["mill"]).values()
    assert later.relation.arg1.startswith("We kept" if was_whole else "We walked")
