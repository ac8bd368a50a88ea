"""The folder that holds a project: its paths, settings, records and backups."""

from augment.workspace.folder import Workspace

__all__ = ["Workspace", "backups", "config", "records", "versions"]
