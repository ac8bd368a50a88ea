"""Saves come first. Threads share one interpreter, so any request in progress slows a save."""

import threading
from collections.abc import Iterable
from contextlib import ExitStack
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

PATIENCE = 0.1
"""The most seconds that other work waits at a time, so that a stream of saves starves nothing."""
PAGE_PATIENCE = 3
"""Pages are made one at a time, which leaves saves a processor, unless one takes this long."""


class Priority:
    def __init__(self) -> None:
        self._saves, self._changed = 0, threading.Condition()
        self._page = threading.Lock()

    def around(self, app: WSGIApplication) -> WSGIApplication:
        def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
            path = environ["PATH_INFO"]
            with ExitStack() as after:
                if path == "/api/answers":
                    self._count(+1)
                    after.callback(self._count, -1)
                    return app(environ, start)
                is_page = not path.startswith(("/api/", "/static/"))
                if is_page and self._page.acquire(timeout=PAGE_PATIENCE):
                    after.callback(self._page.release)
                self.give_way()
                return app(environ, start)

        return serve

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._saves, PATIENCE)

    def _count(self, change: int) -> None:
        with self._changed:
            self._saves += change
            self._changed.notify_all()
