import tracemalloc
import zipfile
from pathlib import Path

import pytest

from augment.discourse.errors import UserError
from augment.discourse.formats import jsonl, table
from augment.discourse.text import cut, words
from augment.extraction.transcripts import documents, sentences

LINES = ["We moved the hives in", "2019", "because the field was sold.", "Nobody minded much."]
SAID = ["We moved the hives in 2019 because the field was sold.", "Nobody minded much."]


def runs(path, spoken=True):
    (document,) = documents.read([path], spoken=spoken)
    text, found = sentences.segment(document)
    return [[cut(text, [span]) for span in run] for run in found if run]


def each(form, lines=LINES):
    return "".join(form.format(line, n=n) for n, line in enumerate(lines, 1))


def srt(*cues, gap="\n"):
    return each("{n}\n00:00:0{n},000 --> 00:00:09,000\n{}\n" + gap, cues)


def vtt(*cues, name=""):
    return "WEBVTT\n\n" + each(name + "00:0{n}.000 --> 00:09.000 align:start\n{}\n\n", cues)


def rolling():
    for above, line in zip([" ", *LINES], LINES, strict=False):
        yield above + "\n" + "<00:00:01.200><c> </c>".join(line.split(" ", 2))
        yield line + "\n "


ASS = "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
ONE_SPEAKER = {
    "no-gaps.srt": srt(*LINES, gap=""),
    "empty-cues.srt": srt(LINES[0], "", *LINES[1:], ""),
    "gap-in-cue.srt": srt("\n\n".join(LINES[:3]), LINES[3]),
    "styled.srt": srt(*(f'{{\\an8}}<font color="red"><I>{line}</I></font>' for line in LINES)),
    "notes.srt": srt(
        "[bees humming]", f"(softly) {LINES[0]}", "[DOOR\nSHUTS]", *LINES[1:], "*coughs*", "♪ la ♪"
    ),
    "note-in-line.srt": srt(" [coughs] ".join(LINES[:3]), LINES[3]),
    "dots.srt": srt(f"{LINES[0]}...", f"...{LINES[1]}…", *LINES[2:]),
    "credits.srt": srt("Translator: A B\nReviewer: C D", *LINES),
    "rolling.vtt": vtt(*rolling()),
    "rolling.srt": srt(*map("\n".join, zip(["", *LINES], LINES, strict=False))),
    "growing.vtt": vtt("We moved", LINES[0], " ".join(LINES[:3]), LINES[3]),
    "number-last.vtt": vtt("\n".join(LINES[:2]), *LINES[2:]),
    "named-cues.vtt": vtt(*LINES, name="NOTE\nchecked {n}\n\nab12/{n}-0\n"),
    "voice.vtt": vtt(*(f"<v.loud Ann Lee>{line}</v>" for line in LINES)),
    "call.vtt": vtt(*(f"ann lee (she/her): {line}" for line in LINES), name="{n}\n"),
    "diarised.srt": srt(*(f"[SPEAKER_01]: {line}" for line in LINES)),
    "talk.sbv": each("0:00:0{n}.000,0:00:09.000\n{}\n\n"),
    "talk.ass": ASS + each("Dialogue: 0,0:00:0{n}.00,0:00:09.00,Default,Ann,0,0,0,,{{\\i1}}{}\n"),
    "renamed.txt": srt(*LINES),
    "ranges.txt": each("[00:00:0{n}.000 --> 00:00:09.000]   {}\n"),
    "seconds.txt": each("[{n}.00s -> 9.00s] {}\n"),
    "pasted.txt": each("1:02:0{n}\n{}\n"),
    "leading.txt": each("00:0{n} {}\n"),
    "bracketed.txt": each("(00:0{n}) Ann: {}\n"),
    "headed.txt": each("Ann Lee  0:0{n}\n{}\n\n"),
    "headed-in-brackets.txt": each("Speaker 1 (00:0{n}):\n{}\n\n"),
    "diarised.txt": each("[SPEAKER_01]: {}\n"),
    "inline.txt": f"{SAID[0]} [00:01:30] [door shuts] (sighs) {SAID[1]}",
    "recogniser.tsv": "start\tend\ttext\n" + each("{n}\t9\t{}\n"),
    "html.csv": f'transcript\n"<P><b>{SAID[0]}</b><br/>{SAID[1]}</P>"\n',
    "timed-cell.csv": 'transcript\n"' + each("0:0{n}\n{}\n") + '"\n',
}


@pytest.mark.parametrize("name", ONE_SPEAKER)
def test_only_what_was_said_is_read_and_only_once(tmp_path, name):
    (file := tmp_path / name).write_text(ONE_SPEAKER[name], "utf-8")
    assert runs(file) == [SAID]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
def test_subtitles_as_windows_saves_them(tmp_path, encoding):
    content = srt("It’s the café’s honey.").replace("\n", "\r\n").encode(encoding)
    with zipfile.ZipFile(file := tmp_path / "talks.zip", "w") as archive:
        archive.writestr("./talk.srt", content)
    assert runs(file) == [["It's the café's honey."]]


@pytest.mark.parametrize(
    "text",
    [
        srt("- We left\n- So we paid."),
        srt("We left", "-So we paid."),
        srt("We left", "&gt;&gt; So we paid."),
        srt("We left >> BO: So we paid."),
        srt("ANN: We left", "BO: So we paid."),
        srt("[SPEAKER_00]: We left", "[SPEAKER_01]: So we paid."),
        srt("[Speaker 1] We left", "[Speaker 2] So we paid."),
        vtt("Ann Lee: We left", "Björn van Dijk: So we paid."),
        vtt("<v Ann>We left</v> <v Bo>So we paid.</v>"),
        "Ann Lee  0:01\nWe left\n\nBo  0:04\nSo we paid.\n",
    ],
)
def test_a_change_of_speaker_ends_a_run_even_in_mid_sentence(tmp_path, text):
    (file := tmp_path / "talk.txt").write_text(text, "utf-8")
    assert runs(file) == [["We left"], ["So we paid."]]


@pytest.mark.parametrize(
    "cues",
    [
        ("Here is the thing: we left", "at ten."),
        ("One city was left, and that was", "Paris: it had rained", "there."),
        ("It was", "-5 at", "10:30 that night", "- or so they said."),
        ("They saw an [empty] hive.",),
        ("We waited...", "Nobody came."),
    ],
)
def test_speech_that_looks_like_markup_stays(tmp_path, cues):
    (file := tmp_path / "talk.srt").write_text(srt(*cues))
    (run,) = runs(file)
    assert " ".join(run).replace(" ", "") == "".join(cues).replace(" ", "")


GERMAN = "Wir haben die Bienen umgesetzt, weil das Feld verkauft wurde. Das war auch so in Ordnung."


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("we moved the hives because the field was sold " * 3, "no sentence punctuation"),
        (GERMAN, "not in English"),
        ("我们把蜂箱搬走了，因为那块地被卖掉了。" * 5, "not in English"),
    ],
)
def test_text_that_cannot_give_pairs_says_why(cli, tmp_path, caplog, text, reason):
    (talks := tmp_path / "talks").mkdir()
    (talks / "odd.txt").write_text(text, "utf-8")
    command = ("extract", "--source", "ted", talks, "--output", tmp_path / "out.jsonl", "--json")
    assert reason in cli.error(*command)
    (talks / "fine.txt").write_text("The shop was shut all week. However, we bought bread there.")
    assert cli(*command).json["mined"] == 1
    assert "odd.txt" in caplog.text and reason in caplog.text


@pytest.mark.parametrize("unit", ["a", '"a\n",'])
def test_an_endless_row_in_a_zip_is_refused_before_it_is_held(tmp_path, monkeypatch, unit):
    monkeypatch.setattr(table, "MAX_ROW", 100_000)
    monkeypatch.setattr("augment.discourse.files.SAMPLE", 100_000)
    with zipfile.ZipFile(file := tmp_path / "t.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("t.csv", "transcript,url\n" + unit * (20_000_000 // len(unit)))
    tracemalloc.start()
    with pytest.raises(UserError, match=r"t\.csv:2 is over the limit"):
        runs(file)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000


@pytest.mark.parametrize(("release", "count"), [(1, 7), (2, 20)])
def test_offsets_from_earlier_releases_still_rehydrate(cli, tmp_path, release, count):
    """The zip has sources that are now read differently, and what that release made of them."""
    archive = Path(__file__).parents[1] / f"released/offsets-{release}.zip"
    zipfile.ZipFile(archive).extractall(tmp_path)
    back = tmp_path / "back.jsonl"
    cli("rehydrate", tmp_path / "offsets.jsonl", tmp_path / "talks", "--output", back)
    expected, found = jsonl.load(tmp_path / "pairs.jsonl"), jsonl.load(back)
    assert [words(f"{r.arg1} {r.arg2}") for r in found] == [
        words(f"{r.arg1} {r.arg2}") for r in expected
    ]
    assert len({relation.document for relation in found}) == count
