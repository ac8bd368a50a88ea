"""Learning while people label: a worker beside the web server, and its page."""

__all__ = ["page", "status", "supervisor"]
