"""Saves come first. Threads share one interpreter, so any request in progress slows a save."""

import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

PATIENCE = 0.1
"""The most seconds that other work waits at a time, so that a stream of saves starves nothing."""


class Priority:
    def __init__(self) -> None:
        self._saves, self._changed = 0, threading.Condition()

    def around(self, app: WSGIApplication, saves_at: str) -> WSGIApplication:
        def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
            if environ["PATH_INFO"] != saves_at:
                self.give_way()
                return app(environ, start)
            self._count(+1)
            try:
                return app(environ, start)
            finally:
                self._count(-1)

        return serve

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._saves, PATIENCE)

    def _count(self, change: int) -> None:
        with self._changed:
            self._saves += change
            self._changed.notify_all()
