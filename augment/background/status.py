"""The worker's status, which it and every server's pages share through files in the workspace."""

from contextlib import suppress
from datetime import datetime
from typing import Any, Literal

import msgspec
from filelock import FileLock, Timeout

from augment.discourse.errors import UserError
from augment.workspace import Workspace, records

Job = Literal["read", "refit", "round"]


class Outcome(msgspec.Struct):
    at: datetime
    text: str
    failed: bool = False


class Status(msgspec.Struct):
    doing: Job | None = None
    answers_seen: int = 0
    """How many answers had been saved when the last job began."""
    outcomes: dict[Job, Outcome] = {}


class StatusFiles:
    def __init__(self, workspace: Workspace) -> None:
        self.folder = workspace.path / "worker"
        self._status, self._request = self.folder / "status.json", self.folder / "round-wanted"

    def lock(self) -> FileLock:
        """Return the lock that the one server with a worker holds."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "lock")

    @property
    def has_worker(self) -> bool:
        with suppress(Timeout), self.lock().acquire(blocking=False):
            return False
        return True

    @property
    def status(self) -> Status:
        with suppress(UserError):
            return records.load(self._status, Status)
        return Status()

    def update(self, **changes: Any) -> None:
        records.save(msgspec.structs.replace(self.status, **changes), self._status)

    @property
    def round_wanted(self) -> bool:
        return self._request.exists()

    @round_wanted.setter
    def round_wanted(self, wanted: bool) -> None:
        if wanted:
            self._request.touch()
        else:
            self._request.unlink(missing_ok=True)
