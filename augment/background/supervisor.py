"""Deciding when the worker has a job. Of several servers one does this, and the rest stand by."""

import logging
import threading
import time
from datetime import UTC, datetime

from augment.annotator.answers import labels
from augment.annotator.store.database import Database
from augment.background.board import Board, Job, Outcome
from augment.background.worker import Worker
from augment.discourse.errors import UserError
from augment.workspace import Workspace

POLL_SECONDS = 1.0
log = logging.getLogger(__name__)


class Supervisor(threading.Thread):
    def __init__(self, workspace: Workspace, database: Database) -> None:
        super().__init__(daemon=True)
        self._path, self._database, self._board = workspace.path, database, Board(workspace)
        self._worker: Worker | None = None

    def run(self) -> None:
        with self._board.lock().acquire(poll_interval=POLL_SECONDS):
            if unfinished := self._board.status.doing:
                self._finish(
                    unfinished, "The server was stopped before this was done.", failed=True
                )
            while True:
                try:
                    self._look()
                except (UserError, OSError) as error:
                    log.error("The worker waits a minute. %s", error)
                    time.sleep(60)
                time.sleep(POLL_SECONDS)

    def _look(self) -> None:
        workspace = Workspace(self._path)
        with self._database.reading() as session:
            saved = labels.latest(session)
        every, new = workspace.config.refit_every, abs(saved - self._board.status.answers_seen)
        if self._board.round_wanted:
            self._do("round", saved)
        elif every and new >= every and workspace.current_run:
            self._do("refit", saved)

    def _do(self, job: Job, saved: int) -> None:
        self._board.post(doing=job, answers_seen=saved)
        if job == "round":
            self._board.round_wanted = False
        if not (self._worker and self._worker.is_alive):
            self._worker = Worker(self._path)
        try:
            self._finish(job, self._worker.do(job))
        except UserError as error:
            log.error("The worker's %s failed. %s", job, error)
            self._finish(job, str(error), failed=True)

    def _finish(self, job: Job, text: str, *, failed: bool = False) -> None:
        outcome = Outcome(datetime.now(UTC), text, failed)
        self._board.post(doing=None, outcomes={**self._board.status.outcomes, job: outcome})
