"""Saves come first. Threads share one interpreter, so any request in progress slows a save."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

PATIENCE = 0.1
"""The most seconds that other work waits at a time, so that a stream of saves starves nothing."""
PAGE_PATIENCE = 3
"""Pages are made one at a time, which leaves saves a processor, unless one takes this long."""


class Priority:
    def __init__(self) -> None:
        self._saving: set[int] = set()
        """The threads that are saving an answer."""
        self._changed, self._page = threading.Condition(), threading.Lock()

    def around(self, app: WSGIApplication) -> WSGIApplication:
        def serve(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
            path = environ["PATH_INFO"]
            with ExitStack() as after:
                is_page = not path.startswith(("/api/", "/static/"))
                if path == "/api/answers":
                    after.enter_context(self._first())
                elif is_page and self._page.acquire(timeout=PAGE_PATIENCE):
                    after.callback(self._page.release)
                self.throttle()
                return app(environ, start)

        return serve

    def throttle(self) -> None:
        if threading.get_ident() not in self._saving:
            with self._changed:
                self._changed.wait_for(lambda: not self._saving, PATIENCE)

    @contextmanager
    def _first(self) -> Iterator[None]:
        self._saving.add(threading.get_ident())
        try:
            yield
        finally:
            with self._changed:
                self._saving.remove(threading.get_ident())
                self._changed.notify_all()
