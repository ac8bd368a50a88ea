import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from augment.discourse.atomic import atomic_write, scratch
from augment.discourse.errors import UserError
from tests.augment.test_backups import files_limited_to

WRITER = """
import pathlib, sys
from augment.discourse.atomic import atomic_write
with atomic_write(pathlib.Path(sys.argv[1])) as draft:
    draft.write_text("half")
    print(draft, flush=True)
    input()
"""


def test_a_draft_lasts_as_long_as_its_process(workspace, cli):
    folder = workspace.runs.path
    command = [sys.executable, "-c", WRITER, folder / "slow"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        with atomic_write(folder / "one") as one, atomic_write(folder / "two") as two:
            one.touch()
            two.touch()
            cli("status")
        assert [draft.read_text() for draft in folder.rglob("slow")] == ["half"]
        writer.kill()
    cli("status")
    assert {path.name for path in folder.iterdir()} == {"one", "two"}


@pytest.mark.parametrize(
    "write",
    [lambda path: path.write_bytes(bytes(9999)), lambda path: save_file({"a": np.ones(999)}, path)],
)
def test_a_full_disk_gives_a_message_and_leaves_nothing(tmp_path, write):
    with (
        files_limited_to(4096),
        pytest.raises(UserError, match=r"model cannot be written.*Free some space"),
        atomic_write(tmp_path / "runs" / "new" / "model") as draft,
    ):
        write(draft)
    assert list(tmp_path.iterdir()) == []


def test_folders_are_written_under_the_rules_of_windows(tmp_path, monkeypatch):
    unlink, replace = os.unlink, Path.replace

    def unlink_unless_read_only(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(path)
        unlink(path, dir_fd=dir_fd)

    def replace_unless_folder(path, target):
        if target.is_dir():
            raise PermissionError(target)
        return replace(path, target)

    monkeypatch.setattr(os, "unlink", unlink_unless_read_only)
    monkeypatch.setattr(Path, "replace", replace_unless_folder)
    (target := tmp_path / "empty").mkdir()
    with scratch(target) as clone, atomic_write(target) as draft:
        (clone / "pack").touch(0o444)
        draft.mkdir()
        (draft / "talk").touch()
    assert sorted(tmp_path.rglob("*")) == [target, target / "talk"]
