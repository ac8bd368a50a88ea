"""The process that does the jobs, so that neither their load nor their crash reaches the server."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from augment.background.board import Job
from augment.discourse.errors import UserError
from augment.workspace import Workspace


class Worker:
    """It starts with its first job, and then stays, with torch and the encoder loaded."""

    def __init__(self, path: Path) -> None:
        context = multiprocessing.get_context("spawn")
        self._line, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(path, theirs), daemon=True)
        self._process.start()
        theirs.close()

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def do(self, job: Job) -> str:
        try:
            self._line.send(job)
            reply: str | UserError = self._line.recv()
        except (EOFError, OSError):
            self._process.join()
            raise UserError(
                f"The worker stopped with status {self._process.exitcode}. The server's log may "
                "say why. No label is lost, and the next job starts a new worker."
            ) from None
        if isinstance(reply, UserError):
            raise reply
        return reply


def _work(path: Path, line: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server stops it.
    threading.Thread(target=_exit_with_the_server, daemon=True).start()
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))
    from augment.background import jobs
    from augment.model.training.trainer import Trainer

    trainer = Trainer(Workspace(path).cache)
    for job in _received(line):
        workspace = Workspace(path)  # Its settings may have changed.
        try:
            line.send(
                jobs.refit(workspace, trainer) if job == "refit" else jobs.full_round(workspace)
            )
        except UserError as error:
            line.send(UserError(str(error)))


def _received(line: Connection) -> Iterator[Job]:
    with suppress(EOFError):
        while True:
            yield line.recv()


def _exit_with_the_server() -> None:
    if server := multiprocessing.parent_process():
        server.join()
        os._exit(0)
