"""Wrote `format-1.zip`. It runs only at commit 899240f, from the root of that checkout.

The text is the demo's, and the labels are simulated.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from annotator.tables import Role

from annotator import adjudication, labels, people, queue
from augment import Workspace, service

SETTINGS = """\
[annotation]
random_first = 10

[training]
around = 0
layers = [0.17]
precision = "fp32"
"""
CAUSE, CONTRAST, MANNER = "Contingency.Cause", "Comparison.Contrast", "Expansion.Manner"
DEMO, ARCHIVE = Path("demo").resolve(), Path(sys.argv[1]).resolve()

with tempfile.TemporaryDirectory() as folder:
    workspace = Workspace(Path(folder, "workspace"))
    workspace.path.mkdir()
    workspace.settings_file.write_text(SETTINGS)
    workspace.lexicon_file.write_text("connective,default,senses\nmind you,yes,Concession\n")

    def augment(*arguments):
        program = [sys.executable, "-c", "from augment.cli import main; main()"]
        return json.loads(subprocess.check_output([*program, *arguments, "--json"], cwd=folder))

    shutil.copy(DEMO / "corpus.jsonl", folder)
    Path(folder, "talk.txt").write_text(
        " ".join(f"We counted {n} red boats in the bay." for n in range(10, 16))
    )
    augment("import", "--source", "jsonl", "corpus.jsonl", "--name", "sample")
    augment("train", "--corpus", "sample", "--name", "first")
    augment("extract", "--source", "ted", shutil.copytree(DEMO / "talks", Path(folder, "talks")))
    augment("extract", "--source", "ted", "talk.txt", "--implicit")
    augment("gold", "--corpus", "sample", "--practice", "1", "--hidden", "2")

    rules = service.rules(workspace)
    with service.writing(workspace) as session:
        for name, other in (("ana", CAUSE), ("ben", MANNER)):
            user = people.add(session, name, Role.ADMIN)
            people.set_password(user, "a test password")
            for n, choice in enumerate([CONTRAST] * 16 + [other] * 3 + ["no-relation", "skip"]):
                key = queue.lease(session, user, rules)[0].key
                answer = labels.Answer(token=f"{name}{n}", pair=key, choice=choice, comment=f"é{n}")
                assignment = labels.assignment_of(session, user, key)
                labels.record(session, assignment, answer, rules, "simulated")
        adjudication.rule(session, adjudication.next_dispute(session, rules), user, CAUSE, rules)

    dataset = augment("retrain", "--corpus", "sample", "--name", "round")["dataset"]
    augment("export", "--dataset", dataset, "--offsets", "--output", "offsets.jsonl")
    augment("backup", "backup.db")
    printed = {"status": augment("status"), "agreement": augment("agreement")}
    Path(folder, "printed.json").write_text(json.dumps(printed))
    shutil.rmtree(workspace.cache)
    shutil.make_archive(str(ARCHIVE.with_suffix("")), "zip", folder)
