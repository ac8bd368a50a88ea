from augment.annotator import guidelines
from augment.annotator.store.tables import REJECTIONS, Role
from tests.annotator.conftest import CAUSE, MANNER


def test_the_text_defines_every_possible_answer_and_no_other(team):
    text = team.ask(guidelines.as_text, team.rules.labels)
    headings = [paragraph.partition(":")[0] for paragraph in text.split("\n\n")[2:]]
    assert headings == [*team.rules.labels.level2, *REJECTIONS]
    assert "Example: Some birds use tools. [for example] Crows" in text


def test_an_edit_reaches_page_and_prompt_and_each_label_knows_its_version(team):
    team.set(overlap=1)
    team.fill(3)
    root = team.browser("root", Role.ADMIN)
    (first,) = team.work("ana", most=1)
    edit = {"version": 0, "instructions": "Mind <b>our</b> rules.", CAUSE: "Ask why."}
    assert root.form("/guidelines/edit", **edit).status_code == 302
    assert root.form("/guidelines/edit", **edit | {CAUSE: "Stale."}).status_code == 409
    text, page = team.ask(guidelines.as_text, team.rules.labels), root.get("/guidelines").text
    assert text.startswith("Mind <b>our</b> rules.") and f"{CAUSE}: Ask why." in text
    assert "Mind &lt;b&gt;our" in page and "Ask why." in page and "Ask why." in root.get("/").text
    assert "Ask why." not in root.get("/guidelines?version=0").text
    unsent, last = team.lease("ana")
    team.answer("ana", unsent, guidelines=0)
    team.answer("ana", last)
    versions = {r.id: r.provenance["votes"][0].get("guidelines") for r in team.curated().relations}
    assert versions == {first: None, unsent: None, last: 1}


def test_a_pinned_ruling_is_an_example_that_nobody_labels_afterwards(team):
    team.set(everyone=1)
    team.fill(1)
    team.work("ana", CAUSE), team.work("ben", MANNER), team.lease("cy")
    root = team.browser("root", Role.ADMIN)
    assert root.form("/guidelines/pin", pair="p0").status_code == 422
    team.rule("p0", CAUSE)
    root.form("/guidelines/pin", pair="p0", note="A hard one.")
    text = team.ask(guidelines.as_text, team.rules.labels)
    assert "First part 0. | Second part 0. (A hard one.)" in text
    assert team.lease("cy") == team.lease("di") == []
    assert "final" in team.answer("ben", "p0", CAUSE)
    root.form("/guidelines/unpin", pair="p0")
    assert "First part" not in root.get("/guidelines").text


def test_a_pair_that_models_are_scored_on_cannot_be_pinned(team):
    team.fill(1, stripped=False, provenance={"drawn": "random"})
    team.work("ana", CAUSE), team.work("ben", MANNER), team.rule("p0", CAUSE)
    assert "scored" in team.browser("root", Role.ADMIN).form("/guidelines/pin", pair="p0").text
