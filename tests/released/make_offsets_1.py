"""How offsets-1.zip was made: `python make_offsets_1.py COMMAND`, which must run version 0.1."""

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

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        made = Path(scratch, "made")
        (made / "talks").mkdir(parents=True)
        for name, text in TALKS.items():
            (made / "talks" / name).write_text(text, "utf-8")
        for step in (
            "extract --source ted talks --connectives all --output pairs.jsonl",
            "import --source jsonl pairs.jsonl --name mined",
            "export --corpus mined --offsets --output offsets.jsonl",
        ):
            subprocess.run([sys.argv[1], "-w", "../workspace", *step.split()], cwd=made, check=True)
        shutil.make_archive(str(Path(__file__).with_name("offsets-1")), "zip", made)
