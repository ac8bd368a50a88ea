"""How offsets-N.zip was made: `python make_offsets.py N COMMAND`, which must run version 0.N."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TALKS = {
    "notes.srt": "1\n00:00:01,000 --> 00:00:02,000\n[door slams]\n\nlost line\n\n"
    "2\n00:00:02,000 --> 00:00:03,000\n- Hello.\n\n3\n00:00:03,000 --> 00:00:04,000\n"
    "<i>The shop was shut all week.</i>\n- However, we bought bread there.\n",
    "voices.vtt": "WEBVTT\n\nc1\n00:01.000 --> 00:02.000\n<v Ann>Good morning.\n\n"
    "00:02.000 --> 00:03.000\n<v Bo>The road was closed &amp; flooded.\n\n"
    "00:03.000 --> 00:04.000\n<v Bo>However, we got home in time.\n",
    "rolling.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\nGood<00:01.500><c> evening.</c>\n\n"
    "00:02.000 --> 00:03.000\nGood evening.\nThe hall was very cold.\n\n"
    "00:03.000 --> 00:04.000\nHowever, they stayed to the end.\n",
    "pasted.txt": "0:01\nWelcome.\n0:05\nWell. The boat was too small. However, we all got in.\n",
    "talk.md": "# Tea\n\nThe pot was **very** old (sighs) and black. However, it made good tea.\n",
    "table.csv": "transcript,url\n"
    '"<b>Hi.</b> (Music) The pond was dry [3] in May. However, the frogs came back.",u\n'
    '"0:01\nHi.\n0:02\nYes. The oven was broken. However, we baked the cake.",\n',
}

SAID = "The {0} was cold. However, we liked the {0} door."
SINCE_VERSION_2 = {
    name: layout.format(SAID.format(place))
    for name, place, layout in [
        ("zoom.txt", "barn", "[Ann Lee] 14:02:10\nHi.\n[Ann Lee] 14:02:17\n{}\n"),
        ("teams.txt", "shed", "0:0:1.0 --> 0:0:2.0\nAnn\nHi.\n0:0:2.0 --> 0:0:3.0\nAnn\n{}\n"),
        ("headed.txt", "cabin", "Minutes\n\nAnn Lee  0:01\nHi.\n\nBo (00:04): {}\n"),
        ("above.txt", "tent", "We begin here.\n\n[00:01:00] Hi.\n\n[00:02:00] {}\n"),
        ("call.txt", "attic", "Ann: Hi [coughs] there.\nAnn: Well...\nBo: ...yes. {}\n"),
        ("bold.md", "cellar", "[00:04] **Ann:** Hi.\n\n[00:10] **Ann:** Well. {}\n"),
        ("links.md", "loft", "# Hi\n\nSee [this](a.md), _now_ &amp; **then**.\n\n> {}\n"),
        ("tags.txt", "porch", "<title>Hi</title>\n<talkid>9</talkid>\nWell. {}\n"),
        ("twice.sbv", "tower", "0:00:01.0,0:00:02.0\nNo.\n\n" * 2 + "0:00:03.0,0:00:04.0\n{}\n"),
        ("quote.tsv", "chapel", 'start\tend\ttext\n0\t1\t"Hi.\n1\t2\tBye."\n2\t3\t{}\n'),
        ("voices.csv", "stable", 'start,end,speaker,text\n0,1,A-1,Hi.\n1,2,B,"{}"\n'),
        ("segments.csv", "garage", 'speaker,start,transcript\nAnn,0,Hi.\nAnn,1,"{}"\n'),
        ("named.vtt", "lodge", "WEBVTT\n\nOne\n00:01.000 --> 00:02.000\nAnn\nHi.\n{}\n"),
    ]
}
SINCE_VERSION_2["scars.txt"] = (
    "The hive was calm. If, on the other hand, you have a swarm, you must run. It was late, "
    "but in the end, we got there. We ran because otherwise we would be stung. And also it rained. "
    "She took vitamin D. She was, however, — (Laughter) — still tired. "
    "It is No. 1, so we bought it."
)

if __name__ == "__main__":
    _, release, command = sys.argv
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made")
        (made / "talks").mkdir(parents=True)
        for name, text in (TALKS if release == "1" else TALKS | SINCE_VERSION_2).items():
            (made / "talks" / name).write_text(text, "utf-8")
        for step in (
            "extract --source ted talks --connectives all --output pairs.jsonl",
            "import --source jsonl pairs.jsonl --name mined",
            "export --corpus mined --offsets --output offsets.jsonl",
        ):
            subprocess.run([command, "-w", "../workspace", *step.split()], cwd=made, check=True)
        shutil.make_archive(str(Path(__file__).with_name(f"offsets-{release}")), "zip", made)
