"""Downloading the open corpora, each at a pinned commit."""

import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from augment.discourse.atomic import atomic_write, scratch
from augment.discourse.errors import UserError
from augment.workspace import Workspace


class Remote(NamedTuple):
    repository: str
    commit: str
    paths: dict[str, str]
    """What to take from the repository, and where it goes in the corpus's folder."""
    licence: str
    arguments: str
    """For `augment import`, with {} for the folder."""


REMOTES = {
    "gdtb": Remote(
        "https://github.com/amir-zeldes/gum",
        "72ce5ac14978a324c2fd18d49484e65292cbe316",
        {
            "rst/gdtb/pdtb/gold": "gold",
            "rst/gdtb/pdtb/raw": "raw",
            "splits.md": "splits.md",
            "LICENSE.txt": "LICENSE.txt",
        },
        "Liu et al. 2024. Annotations CC BY 4.0; the texts have the licences in LICENSE.txt, "
        "some of them non-commercial.",
        "--source pdtb {0} --splits {0}/splits.md",
    ),
    "ted-mdb": Remote(
        "https://github.com/MurathanKurfali/Ted-MDB-Annotations",
        "b2300f41c6a6eaa7d679a7e331a9e749ca7de9d7",
        {"English/ann": "ann", "English/raw": "raw"},
        "Zeyrek et al. 2019. CC BY 4.0.",
        "--source pdtb {0}",
    ),
    "discogem": Remote(
        "https://github.com/merelscholman/DiscoGeM",
        "95ea9a45681bfdbe7ecbd66fcaf03f42d5141468",
        {".": "."},
        "Scholman et al. 2022; Pyatkin et al. 2023. The repository has no licence file: ask its "
        "authors before passing the data on.",
        "--source discogem {0}",
    ),
}


def fetch(workspace: Workspace, name: str, mirror: str | None = None) -> Path:
    """Returns the corpus's folder, which is left as it is if it exists."""
    remote, target = REMOTES[name], workspace.data / name
    if target.exists():
        return target
    if not shutil.which("git"):
        raise UserError("Fetching needs git. Install it, or download the corpus by hand.")
    url = mirror or remote.repository
    origin = str(Path(url).resolve()) if Path(url).exists() else url
    wanted = ["*" if path == "." else f"/{path}" for path in remote.paths]
    with scratch(target) as clone, atomic_write(target) as draft:
        for arguments in (
            ["init"],
            ["remote", "add", "origin", "--", origin],
            ["fetch", "--depth=1", "--filter=blob:none", "origin", remote.commit],
            ["sparse-checkout", "set", "--no-cone", *wanted],
            ["checkout", remote.commit],
        ):
            # Offsets count line ends, so git must leave them alone.
            command = ["git", "-C", str(clone), "-c", "core.autocrlf=false", *arguments]
            done = subprocess.run(command, capture_output=True, text=True, errors="replace")
            if done.returncode:
                reason = done.stderr.strip().partition("\n")[0]
                raise UserError(
                    f"{name} could not be fetched from {url} ({reason}). "
                    "Check the network, or name a copy of the repository with --mirror."
                )
        draft.mkdir()
        for source, destination in remote.paths.items():
            if (path := Path(clone, source)).is_dir():
                skip = shutil.ignore_patterns(".git")
                shutil.copytree(path, draft / destination, ignore=skip, dirs_exist_ok=True)
            else:
                shutil.copy(path, draft / destination)
    return target
