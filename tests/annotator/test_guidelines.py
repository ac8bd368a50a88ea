from augment.annotator import guidelines
from augment.annotator.store.tables import REJECTIONS


def test_the_text_defines_every_possible_answer_and_no_other(team):
    text = team.ask(guidelines.as_text, team.rules.labels)
    headings = [paragraph.partition(":")[0] for paragraph in text.split("\n\n")[2:]]
    assert headings == [*team.rules.labels.level2, *REJECTIONS]
    assert "Example: Some birds use tools. [for example] Crows" in text
